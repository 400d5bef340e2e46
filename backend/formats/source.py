"""A file that somebody gave us. Its content says what it is, since names are often wrong."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path, PureWindowsPath

import charset_normalizer

from backend.core.errors import BadInput, Refusal, TooLarge
from backend.core.strings import clean, one_line

MAX_MEGABYTES = 50
MAX_UNPACKED_MEGABYTES = 500

# Each with its handicap. Bytes are valid UTF-8 by design and valid Windows-1252 by chance: without one, a Big5 header
# over rows of figures was taken for Windows-1252 one time in eight.
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "cp950": 0.1, "gb18030": 0.1, "big5hkscs": 0.15, "cp1252": 0.2}
_PICTURES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Kind(StrEnum):
    TEXT = "text"
    PDF = "pdf"
    WORD = "word"
    WORKBOOK = "workbook"
    PICTURE = "picture"


class Locked(BadInput):
    """It is whole, but needs a password."""


@dataclass(frozen=True)
class Source:
    name: str
    path: Path

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    def kind(self) -> Kind:
        with self.path.open("rb") as file:
            start = file.read(16)
        if start.startswith(b"%PDF-") or self.name.lower().endswith(".pdf"):  # its mark need not come first
            return Kind.PDF
        if start.startswith(_PICTURES) or (start.startswith(b"RIFF") and start[8:12] == b"WEBP"):
            return Kind.PICTURE
        if start.startswith(b"PK\x03\x04"):
            return self._zipped_kind()
        return self._old_office_kind() if start.startswith(_OLD_OFFICE) else Kind.TEXT

    def _zipped_kind(self) -> Kind:
        with self.parsing(), zipfile.ZipFile(self.path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 2**20:
                raise TooLarge("file_unpacks_too_large", name=self.name, megabytes=MAX_UNPACKED_MEGABYTES)
            folders = {each.partition("/")[0] for each in archive.namelist()}
            if "xl" in folders or ("mimetype" in folders and archive.read("mimetype").endswith(b".spreadsheet")):
                return Kind.WORKBOOK
        if "word" not in folders:
            raise BadInput("file_kind_unknown", name=self.name)
        return Kind.WORD

    def _old_office_kind(self) -> Kind:
        """Office also puts a new file into its old container when it encrypts it. Streams are named in UTF-16."""
        content = self.path.read_bytes()
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Locked("file_encrypted", name=self.name)
        if "Workbook".encode("utf-16-le") not in content or self.name.lower().endswith((".doc", ".ppt")):
            raise BadInput("file_kind_unknown", name=self.name)
        return Kind.WORKBOOK

    def text(self) -> str:
        readings = charset_normalizer.from_path(self.path, cp_isolation=list(_ENCODINGS))
        decoded = min(readings, key=lambda each: each.chaos + _ENCODINGS[each.encoding], default=None)
        if decoded is None:
            is_text = self.name.lower().endswith((".csv", ".tsv", ".txt", ".md"))
            raise BadInput("encoding_unknown" if is_text else "file_kind_unknown", name=self.name)
        text = clean(str(decoded).replace("\r\n", "\n").replace("\r", "\n"))
        if not text or text.isspace():
            raise BadInput("file_empty", name=self.name)
        return text

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Whatever a parser raises, the file is the cause."""
        try:
            yield
        except (Refusal, MemoryError):
            raise
        except Exception:
            raise BadInput("file_broken", name=self.name) from None


def uploaded_name(given: str) -> str:
    """Without its folders."""
    name = PureWindowsPath(clean(given))
    return file_name(name.stem, name.suffix[1:10].strip())


def file_name(title: str, extension: str) -> str:
    """One that any system can save."""
    stem = one_line(re.sub(r'[\\/:*?"<>|]', " ", title), 190) or "file"
    return f"{stem}.{extension}" if extension else stem
