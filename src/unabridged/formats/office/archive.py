"""A zip archive of XML parts, as Office, OpenDocument and EPUB files are."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from urllib.parse import unquote

from unabridged.errors import InputError
from unabridged.formats.xml_fragments import serialise
from unabridged.text.xml import Element, Tree, parse_xml, stream_xml

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 100_000_000
MAX_RATIO = 200

_SMALL_BYTES = 2_000_000
_CHUNK = 1 << 16


class Archive:
    """It is checked for size before anything is unpacked."""

    def __init__(self, name: str, data: bytes, kind: str) -> None:
        self._name, self.data, self._kind = name, data, kind
        with self.readable():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            members = self._zip.infolist()
            parts = {one for one in members if one.filename.endswith((".xml", ".rels"))}
            total = sum(one.file_size for one in members)
            if (
                len(members) > MAX_MEMBERS
                or total > min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_RATIO * len(data)))
                or sum(one.file_size for one in parts) > MAX_XML_BYTES
            ):
                raise InputError(
                    f"{name}: too large once unpacked; the limits are {MAX_MEMBERS:,} parts, "
                    f"{MAX_UNPACKED_BYTES // 10**6} MB, {MAX_XML_BYTES // 10**6} MB of XML and "
                    f"{MAX_RATIO} times the file's size"
                )
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile
            self.names = dict.fromkeys(self._zip.namelist())
            for member in members:
                with self._zip.open(member) as stream:
                    head = stream.read(_CHUNK)
                    while stream.read(_CHUNK):  # which checks its sum
                        pass
                # A part that is only copied must bring no entities either.
                if member in parts and b"<!DOCTYPE" in head.replace(b"\0", b""):
                    self.tree(member.filename)

    @contextmanager
    def readable(self) -> Iterator[None]:
        """Turn whatever a library raises on a damaged file into one message."""
        try:
            yield
        except (
            zipfile.BadZipFile,
            zlib.error,
            OSError,
            EOFError,
            RuntimeError,
            LookupError,
            ValueError,
            TypeError,
            AttributeError,
            SyntaxError,
        ):
            raise InputError(
                f"{self._name}: this is not a whole {self._kind} file; save it as one "
                "again, without a password"
            ) from None

    def size(self, part: str) -> int:
        return self._zip.getinfo(part).file_size

    def read(self, part: str) -> bytes:
        # Asking for the stated size keeps a member that lies about it from filling the memory.
        with self.readable(), self._zip.open(part) as stream:
            return stream.read(self.size(part) + 1)

    def tree(self, part: str) -> Tree:
        return parse_xml(self.read(part), f"{self._name}, {part}")

    def stream(self, part: str, names: Sequence[str]) -> Iterator[Element]:
        """A part's elements of these local names, as `stream_xml` gives them."""
        with self.readable():
            stream = self._zip.open(part)
        with stream:
            yield from stream_xml(stream, f"{self._name}, {part}", names)

    def content_types(self) -> dict[str, str]:
        """The media type of each part of an Office file."""
        with self.readable():
            try:
                root = self.tree("[Content_Types].xml").getroot()
            except InputError:
                raise zipfile.BadZipFile from None
        usual = {
            one.get("Extension"): one.get("ContentType", "") for one in root.iter("{*}Default")
        }
        own = {
            unquote(one.get("PartName", "")).lstrip("/").lower(): one.get("ContentType", "")
            for one in root.iter("{*}Override")
        }
        return {
            part: own.get(part.lower()) or usual.get(part.rpartition(".")[2], "")
            for part in self.names
        }

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """What an Office part refers to: by id, the last word of its type, and the part."""
        folder, name = posixpath.split(part)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in self.names:
            return {}
        found = {}
        for one in self.tree(listing).iter("{*}Relationship"):
            path = posixpath.join("/", folder, unquote(one.get("Target", "")))
            if (target := posixpath.normpath(path).lstrip("/")) in self.names:
                found[one.get("Id")] = one.get("Type", "").rpartition("/")[2], target
        return found

    def with_parts(self, changed: Mapping[str, Tree | bytes]) -> bytes:
        """The archive with these parts replaced, and all in their order."""
        if not changed:
            return self.data
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            for member in self._zip.infolist():
                content = self.read(member.filename)
                if (own := changed.get(member.filename)) is not None:
                    content = own if isinstance(own, bytes) else serialise(own, content)
                info = zipfile.ZipInfo(member.filename, member.date_time)
                new.writestr(info, content, member.compress_type)
        return packed.getvalue()
