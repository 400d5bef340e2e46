"""A stored message only names its pictures. They are read when it is sent, if that model sees."""

import asyncio
import base64
from collections.abc import Sequence

from backend.core.files import file_path
from backend.llm.rounds import Json

MAX_IN_A_REQUEST = 20
CANNOT_SEE = "[Unread, because you cannot see pictures: {}. Tell the person, and guess nothing about them.]"
TOO_MANY = "[Unread, because only so many pictures are shown at once: {}.]"


def user_message(text: str, pictures: Sequence[tuple[str, str]] = ()) -> Json:
    """Each picture is a label and the name of a JPEG file."""
    return {"role": "user", "content": text} | ({"pictures": list(pictures)} if pictures else {})


async def as_sent(messages: Sequence[Json], *, sees: bool) -> list[Json]:
    """Copies, since LiteLLM changes what it is given. The newest pictures are the ones shown."""
    sent, room = [dict(message) for message in messages], MAX_IN_A_REQUEST if sees else 0
    for message in reversed(sent):
        if pictures := message.pop("pictures", None):
            shown, unread = pictures[:room], ", ".join(label for label, _ in pictures[room:])
            room -= len(shown)
            if unread:
                message["content"] += "\n\n" + (TOO_MANY if sees else CANNOT_SEE).format(unread)
            if shown:
                message["content"] = [*await asyncio.to_thread(_parts, shown), _text(message["content"])]
    return sent


def _parts(pictures: Sequence[tuple[str, str]]) -> list[Json]:
    parts: list[Json] = []
    for label, name in pictures:
        address = f"data:image/jpeg;base64,{base64.b64encode(file_path(name).read_bytes()).decode()}"
        parts += [_text(f"{label}:"), {"type": "image_url", "image_url": {"url": address}}]
    return parts


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
