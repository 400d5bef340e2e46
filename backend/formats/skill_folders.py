"""A `SKILL.md`, alone or zipped with its folder."""

import re
import stat
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import yaml

from backend.core.errors import BadInput, TooLarge
from backend.core.strings import clean
from backend.formats.source import Kind, Source

MAX_FILES = 500
MAX_MEGABYTES = 20  # unpacked
MAX_CHARACTERS = 1_000_000  # of its texts together
MAX_DESCRIPTION = 1024

NAME = r"[^\W_](?:[\w-]{0,62}[^\W_])?"
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(name|description)[ \t]*[:：][ \t]*(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Heading:
    name: str
    description: str
    body: str


@dataclass(frozen=True)
class Folder:
    markdown: str
    files: dict[str, str] = field(default_factory=dict[str, str])
    left_out: list[str] = field(default_factory=list[str])  # what is no text


def read_heading(markdown: str) -> Heading:
    if not (found := _FRONT_MATTER.match(markdown := markdown.removeprefix("\ufeff"))):
        raise BadInput("skill_without_front_matter")
    fields: object = None
    with suppress(yaml.YAMLError, RecursionError):
        fields = yaml.load(found[1][:10_000], yaml.BaseLoader)  # noqa: S506 - this loader makes only strings
    if not isinstance(fields, dict):  # such as "description: Use when: …", which other programs accept
        fields = dict(_FIELD.findall(found[1]))
    name, description = (each if isinstance(each := fields.get(key), str) else "" for key in ("name", "description"))
    if not re.fullmatch(NAME, name := "-".join(name.lower().split())):
        raise BadInput("skill_name")
    if not 0 < len(description := " ".join(clean(description).split())) <= MAX_DESCRIPTION:
        raise BadInput("skill_description", limit=MAX_DESCRIPTION)
    return Heading(name, description, markdown[found.end() :].strip())


def read_folder(source: Source, scratch: Path) -> Folder:
    with source.path.open("rb") as file:
        if file.read(2) != b"PK":
            return Folder(source.text())
    with source.parsing(), zipfile.ZipFile(source.path) as archive:
        entries = _entries(source, archive)
        tops = [path for path in entries if path.name.lower() == "skill.md"]
        if len(tops) != 1:
            raise BadInput("skill_zip_count", name=source.name, count=len(tops))
        texts, left_out = dict[str, str](), list[str]()
        for path in (each for each in entries if each.is_relative_to(tops[0].parent)):
            (scratch / "entry").write_bytes(archive.read(entries[path]))
            name = clean(str(path.relative_to(tops[0].parent)))
            try:
                texts[name] = _text_of(Source(name, scratch / "entry"))
            except BadInput:
                left_out.append(name)
    if sum(map(len, texts.values())) > MAX_CHARACTERS:
        raise TooLarge("skill_too_long", limit=MAX_CHARACTERS)
    return Folder(texts.pop(tops[0].name, ""), texts, left_out)


def _text_of(source: Source) -> str:
    if source.kind() is not Kind.TEXT:
        raise BadInput("file_kind_unknown", name=source.name)
    return source.text()


def _entries(source: Source, archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """Without the hidden files that macOS and Git add."""
    entries = {
        PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.infolist() if not each.is_dir()
    }
    for path, entry in entries.items():
        if path.is_absolute() or ".." in path.parts or str(path)[1:2] == ":" or stat.S_ISLNK(entry.external_attr >> 16):
            raise BadInput("skill_zip_escapes", name=source.name, path=clean(str(path))[:100])
    if sum(each.file_size for each in archive.infolist()) > MAX_MEGABYTES * 2**20:
        raise TooLarge("file_unpacks_too_large", name=source.name, megabytes=MAX_MEGABYTES)
    shown = {
        path: each
        for path, each in entries.items()
        if not any(part.startswith((".", "__MACOSX")) for part in path.parts)
    }
    if len(shown) > MAX_FILES:
        raise TooLarge("skill_too_many_files", limit=MAX_FILES)
    return shown
