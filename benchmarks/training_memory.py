"""Peak memory of the whole `train` command, as the corpus grows tenfold. Linux only.

python benchmarks/training_memory.py MULTI30K_FOLDER
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from unabridged.text.lines import read_lines
from unabridged.text.output import write_text


def peak_megabytes(data, copies, scratch):
    files = [scratch / f"{copies}.{language}" for language in ("de", "en")]
    for path in files:
        lines = list(read_lines(data / f"train{path.suffix}.gz"))
        with write_text(path) as stream:
            for copy in range(copies):
                stream.writelines(f"{line} {copy}\n" for line in lines)
    command = [sys.executable, "-m", "unabridged", "train", "--from", "de", "--to", "en"]
    command += ["--train", *files, "--dev", data / "val.de.gz", data / "val.en.gz"]
    command += ["-o", scratch / f"model-{copies}", "--preset", "small", "--max-steps", "30"]
    _, status, usage = os.wait4(subprocess.Popen([*command, "--dev-lines", "100"]).pid, 0)
    if status:
        sys.exit("training failed")
    return len(lines) * copies, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds train and val, as .de.gz and .en.gz")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, 10):
            print("{:9,} pairs {:6,.0f} MB".format(*peak_megabytes(data, copies, Path(scratch))))


if __name__ == "__main__":
    main()
