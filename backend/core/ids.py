"""Ids are unique across kinds, sort by age, and are short enough for a model to copy."""

import base64
import os
import time

_latest = 0


def new_id(prefix: str) -> str:
    global _latest
    _latest = max(_latest + 1, time.time_ns() // 1000)
    packed = (_latest << 28 | int.from_bytes(os.urandom(4)) >> 4).to_bytes(10)
    return f"{prefix}_{base64.b32hexencode(packed).decode().lower()}"
