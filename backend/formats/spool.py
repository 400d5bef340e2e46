"""Records on their way between a file and the database, as a file of batches, so that neither side holds them all."""

import marshal
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

Batch = list[Any]  # a list or a tuple of values for each column

CELLS = 30_000  # in a batch, which the database stores in about 10 ms
_LENGTH = 8


def batch_length(columns: int) -> int:
    return max(CELLS // max(columns, 6), 1)


def write_batch(file: BinaryIO, batch: Batch) -> None:
    content = marshal.dumps(batch, 2)  # later versions look for repeated objects, which takes longer than it saves
    file.write(len(content).to_bytes(_LENGTH) + content)


def read_batches(path: Path) -> Iterator[Batch]:
    with path.open("rb") as file:
        while length := file.read(_LENGTH):
            yield marshal.loads(file.read(int.from_bytes(length)))  # noqa: S302 - written just before, by us
