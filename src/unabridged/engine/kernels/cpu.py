"""What the processor can do, as Numba sees it. NUMBA_CPU_FEATURES can pretend it is less.

The kernels compile for any processor. These only choose its best instructions.
"""

import platform

from llvmlite.binding import get_host_cpu_name
from numba.core import codegen, config

_GIVEN = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = {feature[1:] for feature in _GIVEN.split(",") if feature.startswith("+")}

USABLE = not config.DISABLE_JIT
SSSE3 = "ssse3" in _FEATURES
AVX2 = "avx2" in _FEATURES
AVX512 = {"avx512f", "avx512bw"} <= _FEATURES
VNNI = ("avx512vnni" if AVX512 else "avxvnni") in _FEATURES
BFLOAT16 = AVX512 and "avx512bf16" in _FEATURES

ARM = platform.machine().lower() in ("arm64", "aarch64")
# LLVM lists no features on a Mac, but knows them from the name.
ARM_DOT = "dotprod" in _FEATURES or (config.CPU_NAME or get_host_cpu_name()).startswith("apple-m")
FLOAT16 = ARM or "f16c" in _FEATURES
