"""What the processor can do, as Numba sees it. NUMBA_CPU_FEATURES can pretend it is less."""

from numba.core import codegen, config

_FEATURES = {
    feature[1:]
    for feature in (config.CPU_FEATURES or codegen.get_host_cpu_features()).split(",")
    if feature.startswith("+")
}

USABLE = {"avx2", "fma", "f16c"} <= _FEATURES and not config.DISABLE_JIT
AVX512 = {"avx512f", "avx512bw"} <= _FEATURES
VNNI = ("avx512vnni" if AVX512 else "avxvnni") in _FEATURES
BFLOAT16 = AVX512 and "avx512bf16" in _FEATURES
