"""Each kernel against NumPy. Nothing here needs torch, so it also runs on an emulated processor."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from unabridged.engine.buffers import Buffers
from unabridged.engine.kernels import attention, cpu, shortlist
from unabridged.engine.kernels.compiling import kernel
from unabridged.engine.packing import pack_matrix, sketch_of

pytestmark = pytest.mark.skipif(not cpu.USABLE, reason="Numba is turned off")


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(
    ("precision", "error"), [("float32", 1e-5), ("bfloat16", 0.01), ("int8", 0.03)]
)
def test_a_product(precision, error):
    weight, bias, inputs = normal(0, 100, 192), normal(1, 100), normal(2, 13, 192)
    found = Buffers().linear(inputs, 13, pack_matrix(weight, bias, precision), "out")[:13, :100]
    wanted = inputs @ weight.T + bias
    assert (found - wanted).std() < error * wanted.std()


def test_a_product_that_skips_zeros_is_the_same_to_the_bit():
    weight, inputs = normal(0, 70, 256), (normal(1, 10, 256) - 1.6).clip(0)
    inputs[3], inputs[9] = 0, normal(2, 256)
    matrix, buffers = pack_matrix(weight, None, "int8"), Buffers()
    # With the last row, which has negative values, no zero is skipped.
    sparse, dense = (
        buffers.linear(inputs, count, matrix, str(count))[:9, :70] for count in (9, 10)
    )
    assert np.array_equal(sparse, dense)
    assert (sparse - inputs[:9] @ weight.T).std() < 0.03 * sparse.std()


def test_attention():
    kind = np.float16 if cpu.FLOAT16 else np.float32
    stored, queries, bias = normal(0, 30, 128).astype(kind), normal(1, 2, 64) / 4, normal(2, 2, 60)
    paths, counts = np.array([range(29, 10, -1), range(19)]), [19, 5]
    out, rows = np.zeros((2, 64), np.float32), np.array([[0, 1], counts, [0, 3]])
    cache = stored.view(np.uint16) if cpu.FLOAT16 else stored
    attention.attend(queries, cache, paths, rows, bias, 32, out, np.zeros((0, 0), np.float32))
    for row, count, first in rows.T:
        keys, values = stored[paths[row, :count]].reshape(count, 2, 2, 32).transpose(1, 2, 0, 3)
        shares = np.exp((keys * queries[row].reshape(2, 1, 32)).sum(2) + bias[:, first:][:, :count])
        wanted = (shares[..., None] * values).sum(1) / shares.sum(1, keepdims=True)
        assert out[row] == pytest.approx(wanted.ravel(), abs=1e-4)


def test_a_shortlist_has_the_best_words_exactly_and_the_sum_of_the_rest():
    words, buffers = normal(0, 4000, 512), Buffers()
    output = pack_matrix(words, np.r_[normal(1, 4000), [-np.inf] * 32], "int8")
    sketch, banned = sketch_of(output), np.arange(4032) == 21
    # Two words stand out in each state, as after label smoothing. In the last, none does.
    states = 0.018 * (words[10:18] + words[20:28]) + 0.025 * normal(2, 8, 512)
    states[7] = normal(3, 512)
    whole = buffers.linear(states, 8, output, "whole")[:8]
    rotated = buffers.linear(states, 8, sketch.rotation, "rotated")[:8]
    lengths = np.linalg.norm(rotated, axis=1)
    errors = lengths * sketch.usual_length * shortlist.ERROR / 512**0.5
    logits, tokens, rests = (
        np.zeros((8, 320), np.float32),
        np.zeros((8, 320), np.int32),
        np.zeros(8),
    )
    shortlist.score_shortlists(
        *(states, output.balance, np.packbits(rotated > 0, 1).view(np.float32)),
        np.stack([lengths, errors, np.full(8, 2.5), np.ones(8)]),
        *(sketch.signs, sketch.rows, sketch.terms, 5, banned),
        *(buffers.buffer("bounds", shortlist.ROWS_AT_ONCE, 4032), logits, tokens, rests),
    )
    assert np.isnan(rests[7])
    for row in range(7):
        listed = np.isfinite(logits[row])
        assert tokens[row, 0] == 5
        assert logits[row, listed] == pytest.approx(whole[row, tokens[row, listed]], abs=1e-4)
        near = {*np.flatnonzero(whole[row] > whole[row].max() - 2.5)}
        assert near - {*tokens[row, listed]} == near & {21}
        total = np.logaddexp.reduce(np.r_[logits[row], rests[row]])
        assert total == pytest.approx(np.logaddexp.reduce(whole[row]), abs=0.1)


SUMS = """
import numba, numpy as np
from unabridged.engine.kernels import tile
rows, weights = (np.random.default_rng(0).integers(low, 128, (size, 64), np.int8)
    for low, size in ((0, tile.ROWS), (-127, tile.PANEL)))
rows[0], weights[0], weights[1] = 127, 127, -127
panel, out = weights.view(np.int32).T.copy(), np.zeros((tile.ROWS, tile.PANEL), np.float32)
steps, columns = np.float32([[1, 0]] * tile.ROWS), np.float32([0, 0, 1]).repeat(tile.PANEL)
numba.njit(lambda a, b, c, d, e: tile.tile_int8(a, b, b, 16, c, d, e, tile.PANEL, True, 0))(
    *(one.ctypes.data for one in (rows, panel, steps, columns, out)))
print(tile.PANEL, np.array_equal(out, rows.astype(int) @ weights.T))
"""


@pytest.mark.skipif(platform.machine() != "x86_64" or not cpu.AVX2, reason="they would not run")
@pytest.mark.parametrize(
    ("name", "features", "panel"),
    [("haswell", "+avx,+avx2,+fma,+ssse3", 16), ("nehalem", "+ssse3", 8), ("x86-64", "+sse2", 8)],
)
def test_int8_sums_on_lesser_processors(name, features, panel):
    lesser = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    done = subprocess.run([sys.executable, "-c", SUMS], env=lesser, capture_output=True, text=True)
    assert done.stdout == f"{panel} True\n", done.stderr


def test_kernels_are_cached_and_a_damaged_or_missing_cache_costs_only_time(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path / "cache"))
    (path := tmp_path / "twice.py").write_text("def twice(x): return 2 * x")

    def hits(name=str(path)):
        exec(compile(path.read_text(), name, "exec"), found := {"__name__": __name__})
        compiled = kernel(found["twice"])
        assert compiled(21) == 42
        return len(compiled.stats.cache_hits)

    monkeypatch.setitem(sys.modules, __name__, sys.modules.get(__name__, pytest))
    assert [hits(), hits(), hits("nowhere.py")] == [0, 1, 0]
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert [hits(), hits()] == [0, 1]
