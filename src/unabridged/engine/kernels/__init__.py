"""Numba kernels, compiled once for this processor and then cached."""
