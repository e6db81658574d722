"""Numba kernels for x86-64 processors with AVX2 or AVX-512. Compiled once, then cached."""
