"""`train` and `translate` on two machines, one of which is killed. The same commands then resume.

    sudo python benchmarks/machines.py

The machines are two network namespaces that this script makes and removes, so it needs Linux and
root. They share a folder, as real ones must. The task is the tests' toy one.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from toy_training import LEARNER, flags, make_job, write_numbers

MACHINES = [f"unabridged-{os.getpid()}-{number}" for number in range(2)]
# A range that is set aside for benchmarks. The namespaces have no other network.
ADDRESSES = ["198.18.0.1", "198.18.0.2"]


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@contextmanager
def network():
    try:
        for name in MACHINES:
            ip("netns", "add", name)
        ends = [["name", "wire", "netns", name] for name in MACHINES]
        ip("link", "add", *ends[0], "type", "veth", "peer", *ends[1])
        for name, address in zip(MACHINES, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wire")
            for device in ("lo", "wire"):
                ip("-n", name, "link", "set", device, "up")
        yield
    finally:
        for name in MACHINES:
            subprocess.run(["ip", "netns", "delete", name])


def run(words, kill_when=None):
    """On both machines. The second loses every process as soon as `kill_when` holds."""
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    launch += [f"--master-addr={ADDRESSES[0]}"]
    with tempfile.TemporaryFile("w+") as log:
        nodes = [
            subprocess.Popen(
                [
                    *("ip", "netns", "exec", name, *launch, f"--node-rank={rank}"),
                    *(f"--local-addr={ADDRESSES[rank]}", "-m", "unabridged", *map(str, words)),
                ],
                env=os.environ | {"GLOO_SOCKET_IFNAME": "wire"},
                stderr=log,
            )
            for rank, name in enumerate(MACHINES)
        ]
        while kill_when and not kill_when() and nodes[1].poll() is None:
            time.sleep(0.01)
        if kill_when:
            for pid in subprocess.check_output(["ip", "netns", "pids", MACHINES[1]]).split():
                os.kill(int(pid), signal.SIGKILL)
        failed = [node.wait() != 0 for node in nodes]
        log.seek(0)
        said = log.read()
    if failed != [bool(kill_when)] * 2:
        sys.exit(f"{words[0]} ended otherwise than expected:\n{said}")
    for line in said.splitlines():
        if line.startswith(("error", "Resum")):
            print(f"  {line}")
    if kill_when and f"{os.sep}unabridged{os.sep}cli{os.sep}" in said:
        print("  the first machine ended with a traceback")


def main(folder):
    job, options = make_job(folder), LEARNER.replace(max_steps=150, dev_lines=4)
    train = ["train", "--from=de", "--to=en", "--train", *job.train, "--dev", *job.dev]
    train += [*flags(options), "--save-seconds=0.5", "-o"]
    run([*train, folder / "unbroken"])
    run([*train, job.output], lambda: any(folder.glob("model.training/saves/latest.*")))
    run([*train, job.output])
    ours, theirs = (
        load_file(folder / name / "weights.safetensors") for name in ("model", "unbroken")
    )
    print(f"train: the weights differ by {max(np.abs(ours[n] - theirs[n]).max() for n in ours)}")

    source, output = write_numbers(folder / "in.de", 6000), folder / "out.en"
    translate = ["translate", source, "--format=text", "-m", job.output, "--bare", "--threads=1"]
    run([*translate, "-o", output], lambda: len([*folder.glob("out.en.parts/*.json")]) > 1)
    run([*translate, "-o", output])
    words = [sys.executable, "-m", "unabridged", *map(str, translate)]
    alone = subprocess.run(words, capture_output=True, check=True).stdout
    print(f"translate: the output is that of one process: {alone == output.read_bytes()}")


if __name__ == "__main__":
    with network(), tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
