"""What runs on the executors."""

from __future__ import annotations

import itertools
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow

from sqlc import _native
from sqlc.spark import _blocks, _failures
from sqlc.spark._blocks import Amount, Block

if TYPE_CHECKING:
    from pyspark import Accumulator, Broadcast

type Batches = Iterable[pyarrow.RecordBatch]


@dataclass(frozen=True)
class Work:
    """One stage, as a function for mapInArrow."""

    stage: int
    program: bytes
    inputs: list[tuple[int, str]]
    held: dict[int, list[Block] | Broadcast[list[Block]]]  # The inputs that the driver has.
    most_bytes: int | None = None  # That a task may send.
    # Gets {(stage, task): Amount}, so that a task that runs twice counts once.
    sent: Accumulator[Any] | None = None
    # Spark would answer an equal function from the blocks that it keeps of an earlier run.
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    def run(self, task: int, arrived: list[Block]) -> Iterator[Block]:
        streams = [
            _blocks.unpack(
                block
                for block in self._blocks_of(stage, arrived)
                if block.stage == stage and _is_read(block, reading, task)
            )
            for stage, reading in self.inputs
        ]
        arrived.clear()
        sent = _native.StageRunner(self.program).run(task, streams, self.most_bytes)
        if sent is None:
            yield _blocks.OVERFLOW
            return
        yield from _blocks.pack(sent, self.stage, task)
        if self.sent is not None:
            self.sent.add({(self.stage, task): Amount.of(sent)})

    def _blocks_of(self, stage: int, arrived: list[Block]) -> list[Block]:
        blocks = self.held.get(stage, arrived)
        return blocks if isinstance(blocks, list) else blocks.value

    def over_numbers(self, batches: Batches) -> Batches:
        return self._run_each({task: [] for batch in batches for task in batch[0].to_pylist()})

    def over_partitions(self, tasks: int, batches: Batches) -> Batches:
        return self._run_each(_grouped(batches, lambda block: block.partition % tasks))

    def over_senders(self, batches: Batches) -> Batches:
        return self._run_each(_grouped(batches, lambda block: block.sender))

    def _run_each(self, arrived: dict[int, list[Block]]) -> Batches:
        with _failures.in_task():
            for task, blocks in arrived.items():
                yield from map(_blocks.to_spark, self.run(task, blocks))


def _is_read(block: Block, reading: str, task: int) -> bool:
    return reading == "whole" or task == (block.partition if reading == "share" else block.sender)


def _grouped(batches: Batches, task_of: Callable[[Block], int]) -> dict[int, list[Block]]:
    groups = defaultdict(list)
    for block in _blocks.from_spark(batches):
        groups[task_of(block)].append(block)
    return groups


def assemble(program: bytes, schema: pyarrow.Schema, batches: Batches) -> Batches:
    """Turns the last stage's blocks into the rows of a DataFrame."""
    runner = _native.StageRunner(program)
    for block in _blocks.from_spark(batches):
        for batch in _blocks.batches_of(runner.assemble([_blocks.unpack([block])])):
            yield batch.rename_columns(schema.names).cast(schema)


def write(program: bytes, folder: Path, batches: Batches) -> Batches:
    """Writes a Parquet file for each task of the last stage, and returns those tasks."""
    with _failures.in_task():
        if not folder.is_dir():
            raise _failures.failure("io", f"{folder}: an executor cannot see the driver's folder")
        for sender, blocks in itertools.groupby(_blocks.from_spark(batches), lambda b: b.sender):
            write_part(program, folder, sender, blocks)
            yield pyarrow.record_batch([pyarrow.array([sender], pyarrow.int32())], ["sender"])


def write_part(program: bytes, folder: Path, sender: int, blocks: Iterable[Block]) -> None:
    """The blocks come as they were sent."""
    pieces = (_blocks.unpack([block]) for block in blocks)
    _native.StageRunner(program).write(pieces, str(folder / file_name(sender)), "")


def file_name(sender: int) -> str:
    return f"part-{sender:05}.parquet"
