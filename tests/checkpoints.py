"""Tiny random checkpoints of each family, built by `transformers` and laid out as on the hub."""

import io
import json
from pathlib import Path

import sentencepiece
import tokenizers
import torch
import transformers as hf
from safetensors.torch import save_file

EXAMPLES = Path(__file__).parent.parent / "examples"
ENGLISH = (EXAMPLES / "news.en").read_text(encoding="utf-8").splitlines()
GERMAN = (EXAMPLES / "news.de").read_text(encoding="utf-8").splitlines()
T5_SMALL = "google-t5/t5-small"

BART_SIZES = {
    "d_model": 48,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 70,
    "decoder_ffn_dim": 160,
    "max_position_embeddings": 128,
}


def train_pieces(lines, path, size=180, **settings):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=size,
        character_coverage=1.0,
        minloglevel=2,
        num_threads=1,
        **settings,
    )
    path.write_bytes(model.getvalue())
    cutter = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [cutter.id_to_piece(i) for i in range(3, cutter.get_piece_size())]


def write_table(path, pieces):
    table = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    path.write_text(json.dumps(table))
    return table


def randomise(model):
    """Norms and biases start as ones and zeros, which would hide a mix-up between them."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            noise = torch.randn(weight.shape, generator=generator)
            if weight.ndim == 1:
                weight += 0.2 * noise
            elif "embed_positions" not in name or weight.requires_grad:
                weight.copy_(noise * (0.05 if name.endswith(".q.weight") else 0.15))
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(generator=generator)
    return model.eval()


def marian(folder, separate=False, tags=(), languages=("en", "de")):
    """Opus-MT's own layout: half-precision pickled weights, with tied tables under every name."""
    source = train_pieces(ENGLISH, folder / "source.spm")
    target = train_pieces(GERMAN, folder / "target.spm", size=200)
    pieces = source if separate else sorted(source + target)
    table = write_table(folder / "vocab.json", ["</s>", "<unk>", *pieces, *tags, "<pad>"])
    target_table = table
    if separate:
        pad = table["<pad>"]
        in_order = ["</s>", "<unk>", *target[: pad - 2], "<pad>", *target[pad - 2 :]]
        target_table = write_table(folder / "target_vocab.json", in_order)
    settings = {"source_lang": languages[0], "target_lang": languages[1]}
    settings |= {"separate_vocabs": True} if separate else {}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    config = hf.MarianConfig(
        vocab_size=len(table),
        decoder_vocab_size=len(target_table),
        share_encoder_decoder_embeddings=not separate,
        pad_token_id=table["<pad>"],
        decoder_start_token_id=table["<pad>"],
        eos_token_id=0,
        activation_function="swish",
        scale_embedding=True,
        **BART_SIZES,
    )
    config.save_pretrained(folder)
    weights = randomise(hf.MarianMTModel(config)).state_dict()
    old = {name: w.half() for name, w in weights.items() if "embed_positions" not in name}
    torch.save(old, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)


def t5(folder, kind=hf.T5Config, untied=False, **settings):
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    train_pieces(
        [*ENGLISH, *GERMAN, "translate English to German:"], folder / "spiece.model", **ids
    )
    tokenizer = hf.T5Tokenizer.from_pretrained(folder, extra_ids=4)
    tokenizer.save_pretrained(folder)
    config = kind(
        vocab_size=len(tokenizer) + 5,
        d_model=40,
        d_kv=12,
        d_ff=72,
        num_layers=2,
        num_decoder_layers=3,
        num_heads=3,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=20,
        decoder_start_token_id=0,
        **settings,
    )
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    if untied:
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    randomise(model).save_pretrained(folder, max_shard_size="100KB")


def multilingual(folder, tokenizer_class, config_class, **settings):
    pieces = train_pieces(ENGLISH + GERMAN, folder / "sentencepiece.bpe.model", model_type="bpe")
    if tokenizer_class is hf.M2M100Tokenizer:
        write_table(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)])
    tokenizer = tokenizer_class.from_pretrained(folder)
    if tokenizer_class is hf.NllbTokenizer:
        tokenizer.add_tokens(["fra_Latn", "deu_Latn", "eng_Latn"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    config = config_class(vocab_size=len(tokenizer) + 110, **BART_SIZES, **settings)
    randomise(hf.AutoModelForSeq2SeqLM.from_config(config)).save_pretrained(folder)


def madlad(folder):
    """Its traps: it starts from token 0, which is not its padding, and has no shared table."""
    ids = {"unk_id": 0, "bos_id": 1, "eos_id": 2, "pad_id": -1}
    tags = ["<2en>", "<2de>", "<2zh>", "<2zh_Hant>"]
    train_pieces([*ENGLISH, *GERMAN], folder / "spiece.model", user_defined_symbols=tags, **ids)
    cutter = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spiece.model"))
    pieces = [(cutter.id_to_piece(n), cutter.get_score(n)) for n in range(len(cutter))]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"d_model": 40, "d_kv": 12, "d_ff": 72, "num_layers": 2, "num_heads": 3}
    config = hf.T5Config(vocab_size=len(pieces), feed_forward_proj="gated-gelu", **sizes)
    model = hf.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    weights = randomise(model).state_dict()
    del weights["shared.weight"], weights["encoder.embed_tokens.weight"]
    save_file(weights, folder / "model.safetensors")
    settings = config.to_dict() | {
        "decoder_start_token_id": 0,
        "pad_token_id": 1,
        "eos_token_id": 2,
    }
    settings.pop("scale_decoder_outputs", None)
    (folder / "config.json").write_text(json.dumps(settings | {"tie_word_embeddings": False}))
    return model


def language_model(folder, config_class=hf.LlamaConfig, chat=True, **settings):
    """Its turns end with another token than its documents do."""
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokenizer.train_from_iterator([*ENGLISH, *GERMAN], 420, 2, False, special)
    wrapped = hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer._tokenizer, eos_token=special[0]
    )
    wrapped.chat_template = CHAT_TEMPLATE if chat else None
    wrapped.save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = config_class(vocab_size=len(wrapped) + 4, **sizes, **settings)
    config.bos_token_id = config.eos_token_id = 0
    randomise(hf.AutoModelForCausalLM.from_config(config)).save_pretrained(folder)


CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
LANGUAGE_MODELS = {
    "llama": lambda folder: language_model(folder, num_key_value_heads=2, intermediate_size=80),
    "gpt2": lambda folder: language_model(folder, hf.GPT2Config, chat=False),
    "gemma2": lambda folder: language_model(
        folder, hf.Gemma2Config, num_key_value_heads=2, intermediate_size=80, head_dim=12
    ),
}
FAMILIES = {
    "opus-mt": marian,
    "opus-mt-separate": lambda folder: marian(folder, separate=True),
    "opus-mt-group": lambda folder: marian(
        folder, tags=(">>nld<<", ">>deu<<"), languages=("eng", "gem")
    ),
    "t5": t5,
    "flan-t5": lambda folder: t5(
        folder, untied=True, feed_forward_proj="gated-gelu", tie_word_embeddings=False
    ),
    "mt5": lambda folder: t5(folder, kind=hf.MT5Config),
    "m2m-100": lambda folder: multilingual(folder, hf.M2M100Tokenizer, hf.M2M100Config),
    "nllb": lambda folder: multilingual(folder, hf.NllbTokenizer, hf.M2M100Config),
    "mbart-25": lambda folder: multilingual(folder, hf.MBartTokenizer, hf.MBartConfig),
    "mbart-50": lambda folder: multilingual(
        folder, hf.MBart50Tokenizer, hf.MBartConfig, scale_embedding=True
    ),
}
