"""What is read from a file that is no spreadsheet, and the reading of a photo."""

import io
from dataclasses import dataclass, field
from typing import Any

from backend.core.texts import Note
from backend.formats.source import Source

LONGEST_SIDE = 1568  # providers scale anything larger down to about this


@dataclass(frozen=True)
class Content:
    text: str
    pictures: dict[str, bytes] = field(default_factory=dict[str, bytes])  # JPEG, by label
    notes: list[Note] = field(default_factory=list[Note])  # on what could not be read as text


def read_picture(source: Source) -> Content:
    from PIL import Image, ImageOps

    with source.parsing(), Image.open(source.path, formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        upright = ImageOps.exif_transpose(picture).convert("RGBA")  # phones store a photo sideways, with a tag
        return Content("", {"": as_jpeg(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright))})


def as_jpeg(picture: Any) -> bytes:
    picture.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()
