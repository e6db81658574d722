"""The programs that read apps' catalogues for `files_visible.py`. One that refuses a file ends it.

They are aapt2, lrelease and lconvert, Java, Ruby and msgcat. RESX and string catalogs have no tool
on Linux, so plain parsers read them. Empty Qt's files first: `lconvert -drop-translations`.
"""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polib
import regex
from lxml import etree

Shown = list[tuple[str, bool]]
Texts = Iterator[tuple[str, bool]]
"""Each message, and whether its file marks it as not to be translated."""

CODE = regex.compile(
    r"""(?x) ( <[^<>]*> | &\w+; | %\{\w+\} | \$?\{[^{}\s]*\} | %(?:\d\$)?\#@\w+@ | %arg
    | %[-\d$.\#,]*[hlqz]*[a-zA-Z] | \b\w*_[\w.]* | (?<![\w-])--\w[\w-]*
    | (?<!\w)(?:/[\w.-]+){2,} )"""
)
JAVA = """class Show { public static void main(String[] names) throws Exception {
  for (String name : names) {
    var all = new java.util.Properties();
    all.load(java.nio.file.Files.newBufferedReader(java.nio.file.Path.of(name)));
    for (Object one : all.values()) System.out.print(one + "\\0");
    System.out.print("\\1");
  } } }"""
RUBY = """def texts(node) = node.is_a?(Hash) ? texts(node.values) :
  node.is_a?(Array) ? node.flat_map { texts(_1) } : [node].grep(String)
puts texts(YAML.unsafe_load_file(ARGV[0])).to_json"""


def run(*command: str | Path) -> str:
    program = shutil.which(command[0]) or f"/usr/lib/qt6/bin/{command[0]}"
    return subprocess.check_output([program, *command[1:]], text=True)


def shown(texts: Texts) -> Shown:
    """With placeholders, tags, identifiers, options and paths as code."""
    return [
        (part, locked or place % 2 == 1)
        for text, locked in texts
        for place, part in enumerate(CODE.split(text))
    ]


def each(read: Callable[[Path], Texts]) -> Callable[[Sequence[Path]], list[Shown]]:
    return lambda paths: [shown(read(path)) for path in paths]


def android(path: Path) -> Texts:
    (folder := path.parent / "values").mkdir(exist_ok=True)
    run("aapt2", "compile", "--legacy", shutil.copy(path, folder / "a.xml"), "-o", folder)
    locked = etree.parse(path).xpath("/*/*[@translatable='false']/@name")
    for entry in run("aapt2", "dump", "apc", folder / "values_a.arsc.flat").split(" resource ")[1:]:
        name = entry.split()[1].partition("/")[2]
        for text in regex.findall(r'(?s)(?<=[\s=\[])"(.*?)"(?=,|\]| src=| [\w;=]+:|\n)', entry):
            yield text, name in locked


def apple(path: Path) -> Texts:
    entries = polib.pofile(run("msgcat", "--stringtable-input", "--to-code=utf-8", path))
    return ((one.msgstr or one.msgid, False) for one in entries)


def qt(path: Path) -> Texts:
    run("lrelease", "-silent", path, "-qm", compiled := path.with_suffix(".qm"))
    wanted = etree.parse(path).xpath("//message[not(translation[@type!='unfinished'])]")
    found = list(etree.fromstring(run("lconvert", compiled, "-of", "ts").encode()).iter("message"))
    print(f"  {path.name}: {len(found)} of {len(wanted)} messages are in the compiled file")
    return (("".join(one.find("translation").itertext()), False) for one in found)


def java(paths: Sequence[Path]) -> list[Shown]:
    (program := paths[0].with_name("Show.java")).write_text(JAVA)
    files = run("java", "-Dfile.encoding=UTF-8", program, *paths).split("\1")[:-1]
    return [shown((text, False) for text in one.split("\0")) for one in files]


def ruby(path: Path) -> Texts:
    return ((text, False) for text in json.loads(run("ruby", "-ryaml", "-rjson", "-e", RUBY, path)))


def resx(path: Path) -> Texts:
    for data in etree.parse(path).xpath("/root/data[not(@type or @mimetype)]"):
        locked = data.get("name").startswith(">>") or "{Locked}" in data.findtext("comment", "")
        yield data.findtext("value", ""), locked


def xcode(path: Path) -> Texts:
    def values(node: Any) -> list[str]:
        inner = (text for one in node.values() if isinstance(one, dict) for text in values(one))
        return [node["value"]] if "value" in node else [*node.get("values", ()), *inner]

    for key, entry in json.loads(path.read_text())["strings"].items():
        for text in values(entry.get("localizations", {}).get("de", {})) or [key]:
            yield text, entry.get("shouldTranslate") is False


VIEWERS = {
    ".xml": each(android),
    ".strings": each(apple),
    ".xcstrings": each(xcode),
    ".yml": each(ruby),
    ".properties": java,
    ".ts": each(qt),
    ".resx": each(resx),
}
