"""Every command that writes leaves a person's files alone, in its output and beside it."""

import resource
import shutil
import signal
from pathlib import Path

import pytest
import typer
from estimating import ENGLISH, GERMAN, loaded_once  # noqa: F401

from unabridged.cli.app import build_app
from unabridged.train.loop import Trainer

STORED = Path(__file__).parents[1] / "stored"
TEXT = "numbers.de numbers.en"
CORPUS = f"--train {TEXT} --dev {TEXT}"
TRAIN = f"train --from de --to en {CORPUS} -o out"
NEURAL = f"{TRAIN} --config train.toml --max-steps 2"
PHRASES = f"{TRAIN} --arch phrase --tuning-rounds 0 --threads 1"
REPAIR = f"repair -m trained {CORPUS} -o out --train-lines 2 --dev-lines 1 --beam 2 --temperature 1"
EXPORT = "export -m trained --format transformers -o out"
PAIR = "--source numbers.de --target numbers.en"
ENCODER = "--from de --to en --encoder small"

# Each command line, with the lone files that it writes.
FILES = {
    f"align {PAIR} -o links": ["links"],
    "audit -m recipe/phrases --source numbers.de --beam 1 --limit 2 --html a.html": ["a.html"],
    "back-translate numbers.de -m recipe/phrases -o a b --report c": ["a", "b", "c"],
    f"check {TEXT} {ENCODER} --html a.html --sarif b --tmx c": ["a.html", "b", "c"],
    f"corpus check {TEXT} --report c": ["c"],
    f"corpus clean {TEXT} -o a b --report c": ["a", "b", "c"],
    f"corpus filter {TEXT} -o a b --report c": ["a", "b", "c"],
    f"corpus lengths {TEXT} --plot a.svg": ["a.svg"],
    f"estimate {PAIR} {ENCODER} --html a.html": ["a.html"],
    "evaluate numbers.en --reference numbers.en --to en --metrics bleu --html a.html": ["a.html"],
    "export -m recipe/phrases --format arpa -o a.arpa": ["a.arpa"],
    "fit-quality rated.tsv --from en --to de --encoder small -o a.json": ["a.json"],
    f"probe -m lstm {PAIR} --units 2 --plot a.svg": ["a.svg"],
    "recipe recipe.toml --data . -o .": ["results.md", "phrases.json"],
    "translate one.de -m trained --bare --beam 1 --save-memory a.tmx --save-adaptation b": [
        "a.tmx",
        "b",
    ],
}
# Each command line that writes the folder `out`, with a file of ours there.
FOLDERS = {
    NEURAL: "learning-curve.png",
    f"{NEURAL} --mono - mono.en --tuning-rounds 0": "learning-curve.png",
    PHRASES: "words.json",
    REPAIR: "tokenizer/vocab.json",
    EXPORT: "config.json",
    "export -m trained --format ctranslate2 -o out": "config.json",
    "translate site -m recipe/phrases -o out": "picture.png",
}
STORE = "serve -m recipe/phrases --port 0 --store README.md"
PRINT_ONLY = {"models", "phrases", "score", "selfcheck", "tune"}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A folder with small models and texts, to work in."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    rows = [
        *zip(ENGLISH, GERMAN, "5" * 20, strict=True),
        *((line, "Nein.", "1") for line in ENGLISH),
    ]
    put("rated.tsv", "\n".join(map("\t".join, [("source", "translation", "rating"), *rows])))
    put("mono.en", Path("numbers.en").read_text().replace("\n", " one\n"))
    put("one.de", "eins zwei\n")
    put("site/page.md", "eins zwei\n")
    put("site/picture.png", "a picture")
    return tmp_path


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def put_strangers(*folders):
    names = ("README.md", ".git/HEAD", "notes/today.txt", "step-2-good.safetensors")
    strangers = [f"{folder}/{name}" for folder in folders for name in names]
    for name in strangers:
        put(name, f"a person's {name}")
    return strangers


def is_intact(name, where=None):
    return Path(where or name).read_bytes() == f"a person's {name}".encode()


def test_every_command_is_listed():
    def names(group):
        for name, command in group.commands.items():
            inner = names(command) if hasattr(command, "commands") else [""]
            yield from (f"{name} {rest}".strip() for rest in inner)

    lines = [f"{line} " for line in (*FILES, *FOLDERS, STORE, *PRINT_ONLY)]
    commands = list(names(typer.main.get_command(build_app())))
    assert "corpus clean" in commands
    assert [name for name in commands if not any(s.startswith(f"{name} ") for s in lines)] == []


@pytest.mark.parametrize("line", FILES)
def test_a_persons_file_at_an_outputs_name_is_kept(line, here, command, request):
    if "--encoder" in line:
        request.getfixturevalue("loaded_once")
    if line.startswith("probe"):
        lstm = "--arch lstm --no-attention --width 8 --vocabulary 100 --max-steps 1 --threads 1"
        assert command(*TRAIN.replace("-o out", f"-o lstm {lstm}").split()).code == 0
    strangers = put_strangers(".")
    for name in FILES[line]:
        put(name, f"a person's {name}")
    ran = command(*line.split())
    assert ran.code == 0, ran.err
    assert all(map(is_intact, strangers))
    for name in FILES[line]:
        assert is_intact(name, f"{name}.bak") and not is_intact(name)
        assert f"{name}.bak" in ran.err


@pytest.mark.parametrize("line", FOLDERS)
def test_a_persons_files_in_an_output_folder_are_kept(line, here, command):
    assert command(*line.split()).code == 0
    inner = [path for path in here.glob("out*/**") if path.is_dir()]
    strangers, changed = put_strangers(".", *inner), f"out/{FOLDERS[line]}"
    put(changed, f"a person's {changed}")
    ran = command(*line.split())
    assert ran.code == 0, ran.err
    assert all(map(is_intact, strangers))
    assert any(is_intact(changed, path) for path in here.glob(f"{changed}*"))
    assert not list(here.rglob("*.partial"))


def test_the_server_takes_no_persons_file_for_its_store(here, command):
    strangers = put_strangers(".")
    assert command(*STORE.split()).code == 2
    assert all(map(is_intact, strangers))


def test_a_finished_model_gives_way_to_another_run_only_if_asked(here, command):
    assert command(*NEURAL.split()).code == 0
    strangers = put_strangers("out", "out.training", "out.training/saves")
    before = Path("out/weights.safetensors").read_bytes()
    for line in (f"{NEURAL} --seed 2", f"{NEURAL} --max-steps 1", PHRASES, REPAIR):
        ran = command(*line.split())
        assert ran.code == 2 and "--overwrite" in ran.err
    assert Path("out/weights.safetensors").read_bytes() == before
    assert "resuming" in command(*NEURAL.split(), "--max-steps", 5).err

    ran = command(*NEURAL.split(), "--seed", 2, "--overwrite")
    assert ran.code == 0 and "saves.bak" in ran.err
    assert command(*PHRASES.split(), "--overwrite").code == 0
    assert not Path("out/weights.safetensors").exists()
    assert all(is_intact(name, name.replace("saves", "saves.bak")) for name in strangers)
    assert command(*NEURAL.split(), "--seed", 2).code == 2


def test_a_retrained_init_model_makes_another_run(here, command):
    tuning = f"train {CORPUS} --init out -o tuned --max-steps 1 --threads 1".split()
    assert command(*NEURAL.split()).code == command(*tuning).code == 0
    assert str(here).encode() not in Path("out/tokenizer/source.spm").read_bytes()
    assert command(*NEURAL.split(), "--max-steps", 3).code == 0
    assert "--overwrite" in command(*tuning).err
    ran = command(*tuning, "--overwrite")
    assert ran.code == 0 and "resuming" not in ran.err


@pytest.mark.parametrize("name", ["one.de", "site/page.md"])
def test_a_translation_is_appended_to_an_open_file(name, here, command):
    put("all", "earlier\n")
    with Path("all").open("a") as stream:
        ran = command("translate", name, "-m", "recipe/phrases", "-o", f"/dev/fd/{stream.fileno()}")
    assert ran.code == 0, ran.err
    assert Path("all").read_text().lower() == "earlier\none two\n"


@pytest.mark.parametrize("line", [NEURAL, PHRASES, REPAIR, EXPORT])
def test_an_output_that_holds_an_input_or_is_a_loop_is_refused(line, here, command):
    Path("out").symlink_to("out")
    ran = command(*line.split())
    assert ran.code == 2 and "form a loop" in ran.err
    ran = command(*line.replace("-o out", "-o .").split())
    assert ran.code == 2 and "holds the input" in ran.err


def test_an_export_does_not_replace_its_source(here, command):
    ran = command("export", "-m", "transformers", "--format", "transformers", "-o", "transformers")
    assert ran.code == 2 and "an input too" in ran.err


@pytest.mark.parametrize(
    "line", [NEURAL, REPAIR, EXPORT, EXPORT.replace("transformers", "ctranslate2")]
)
def test_a_full_disk_is_a_failed_run(line, here, command):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, limits[1]))
    try:
        ran = command(*line.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ran.code == 1 and "free some space" in ran.err
    assert not Path("out").exists() and not list(here.rglob("*.partial"))


@pytest.mark.parametrize(("every", "best"), [(3, 3), (100, 4)])
def test_an_interrupted_run_says_how_to_go_on_and_leaves_a_model(
    every, best, here, command, monkeypatch
):
    def interrupted(self, *given):
        if self.progress.step == 4:
            raise KeyboardInterrupt
        step(self, *given)

    step = Trainer._step
    monkeypatch.setattr(Trainer, "_step", interrupted)
    ran = command(*NEURAL.split(), "--max-steps", 9, "--validate-every", every)
    assert ran.code == 130 and "repeat the command to resume" in ran.err
    assert f"step {best}; use it with --model {here / 'out.training/best'}" in ran.err
    assert command("score", "-m", "out.training/best", *PAIR.split()).code == 0
