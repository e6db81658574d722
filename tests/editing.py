"""Editing files by name, as a person would."""

from pathlib import Path

from format_samples import packed, parts


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(name):
    """A file's text, or that of all parts of an archive."""
    data = Path(name).read_bytes()
    return (b"".join(parts(data).values()) if data[:2] == b"PK" else data).decode(errors="replace")


def edit(name, old, new):
    assert old in read(name)
    data, old, new = Path(name).read_bytes(), old.encode(), new.encode()
    if data[:2] == b"PK":
        write(name, packed({key: part.replace(old, new) for key, part in parts(data).items()}))
    else:
        write(name, data.replace(old, new))


def backups(folder="."):
    return sorted(path.name for path in Path(folder).rglob("*.bak"))


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())
