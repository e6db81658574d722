"""The models and text that the decoding benchmarks share, and the way they run a contender."""

import json
import os
import subprocess
import sys
from pathlib import Path

from unabridged.model.locate import locate
from unabridged.text.lines import read_lines

T5 = "google-t5/t5-small"
CACHE = Path("build/benchmarks")
OPUS_WORDS = 58_000


def pairs(data, name, pick):
    """English and German lines of a set such as `ntrex/test`, picked by a slice."""
    return [list(read_lines(data / f"{name}.{language}.gz"))[pick] for language in ("en", "de")]


def run(job):
    script = Path(__file__).with_name("decode_contenders.py")
    environment = os.environ | job.get("environment", {})
    done = subprocess.run(
        [sys.executable, script],
        input=json.dumps(job),
        text=True,
        capture_output=True,
        env=environment,
    )
    if done.returncode:
        sys.exit(f"{job['contender']} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def t5(size="small"):
    return _with_ctranslate2(locate(f"google-t5/t5-{size}"), f"t5-{size}")


def opus_shaped():
    """A Marian checkpoint of Opus-MT's size, with random weights, and T5's words among others."""
    folder = CACHE / "opus-shaped"
    if not (folder / "model.safetensors").exists():
        import torch
        from sentencepiece import SentencePieceProcessor
        from transformers import MarianConfig, MarianMTModel

        folder.mkdir(parents=True, exist_ok=True)
        cutter = locate(T5) / "spiece.model"
        words = SentencePieceProcessor(model_file=str(cutter)).id_to_piece(list(range(1, 32_000)))
        words += [*(f"w{number}" for number in range(len(words), OPUS_WORDS - 1)), "<pad>"]
        (folder / "vocab.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
        for name in ("source.spm", "target.spm"):
            (folder / name).write_bytes(cutter.read_bytes())
        sizes = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
        config = MarianConfig(
            **{
                f"{side}_{key}": size
                for key, size in sizes.items()
                for side in ("encoder", "decoder")
            },
            d_model=512,
            vocab_size=OPUS_WORDS,
            pad_token_id=OPUS_WORDS - 1,
            decoder_start_token_id=OPUS_WORDS - 1,
            max_position_embeddings=512,
            activation_function="swish",
            scale_embedding=True,
        )
        torch.manual_seed(0)
        MarianMTModel(config).save_pretrained(folder)
    return _with_ctranslate2(folder, "opus-shaped")


def _with_ctranslate2(folder, name):
    converted = CACHE / f"{name}-ctranslate2"
    if not (converted / "model.bin").exists():
        from ctranslate2.converters import TransformersConverter

        TransformersConverter(str(folder)).convert(str(converted), quantization="int8", force=True)
    tokenizer = locate(T5) / "tokenizer.json"
    return {"model": str(folder), "converted": str(converted), "tokenizer": str(tokenizer)}
