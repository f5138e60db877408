"""Rows as Spark carries them: blocks of Arrow IPC bytes, which it never looks into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow

from sqlc import _native

SPARK_SCHEMA = "partition int, stage int, sender int, number int, data binary"
_ARROW_SCHEMA = pyarrow.schema(
    [(name, pyarrow.int32()) for name in ("partition", "stage", "sender", "number")]
    + [("data", pyarrow.binary())]
)
_BLOCK_BYTES = 1 << 20


class Block(NamedTuple):
    partition: int
    stage: int
    sender: int  # The task.
    number: int  # Among the sender's blocks for the partition.
    data: bytes  # Empty in a block that only wakes the partition's task.


# All that a task sends if it has more bytes than it may.
OVERFLOW = Block(-1, -1, -1, -1, b"")


@dataclass(frozen=True)
class Amount:
    rows: int
    bytes: int

    @staticmethod
    def of(sent: _native.Sent) -> "Amount":
        return Amount(sum(map(len, sent.partitions)), sent.bytes)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.rows + other.rows, self.bytes + other.bytes)


def totals(stages: list[_native.Stage], by_task: dict[tuple[int, int], Amount]) -> list[Amount]:
    """What each stage has sent."""
    amounts = [Amount.of(stage.given) for stage in stages]
    for (stage, _), amount in by_task.items():
        amounts[stage] += amount
    return amounts


def batches_of(rows: _native.Rows) -> pyarrow.RecordBatchReader:
    return pyarrow.RecordBatchReader._import_from_c_capsule(rows.stream())


def pack(sent: _native.Sent, stage: int, sender: int) -> Iterator[Block]:
    """The first task sends every partition a block, since a task without rows may have work too."""
    for partition, rows in enumerate(sent.partitions):
        if sender == 0:
            yield Block(partition, stage, sender, -1, b"")
        for number, batches in enumerate(_bundles(batches_of(rows))):
            sink = pyarrow.BufferOutputStream()
            with pyarrow.ipc.new_stream(sink, batches[0].schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
            yield Block(partition, stage, sender, number, sink.getvalue().to_pybytes())


def _bundles(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[list[pyarrow.RecordBatch]]:
    bundle = []
    size = 0
    for batch in batches:
        bundle.append(batch)
        size += batch.nbytes
        if size >= _BLOCK_BYTES:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


def unpack(blocks: Iterable[Block]) -> object:
    """An Arrow C stream, or None. Its order does not depend on how the blocks arrived."""
    batches = [
        batch
        for block in sorted(blocks)
        if block.data
        for batch in pyarrow.ipc.open_stream(block.data)
    ]
    if not batches:
        return None
    return pyarrow.RecordBatchReader.from_batches(batches[0].schema, batches).__arrow_c_stream__()


def to_spark(block: Block) -> pyarrow.RecordBatch:
    return pyarrow.record_batch([[value] for value in block], schema=_ARROW_SCHEMA)


def from_spark(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[Block]:
    for batch in batches:
        yield from map(Block, *(column.to_pylist() for column in batch.columns))
