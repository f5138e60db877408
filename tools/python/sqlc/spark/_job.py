"""Wires a query's stages together as Spark jobs."""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pyspark import AccumulatorParam, StorageLevel

from sqlc import _native
from sqlc.spark import _blocks, _failures, _tasks
from sqlc.spark._blocks import Amount, Block

if TYPE_CHECKING:
    from pyspark import Accumulator, Broadcast
    from pyspark.sql import DataFrame, SparkSession

_MOST_BYTES_IN_CLOSURE = 1 << 18
_MOST_BYTES_ON_DRIVER = 128 << 20  # Of one stage that is not broadcast.


class _Merge(AccumulatorParam):  # type: ignore[misc]
    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        return value1 | value2


class Job:
    """One run of a query. Shuffles chain into one Spark job, and each broadcast takes another."""

    def __init__(self, spark: SparkSession, stages: list[_native.Stage]) -> None:
        self.spark = spark
        self.program = stages[-1].program  # That of the result.
        self._stages = stages
        self._readers = Counter(s for stage in stages for s in {s for s, _ in stage.inputs})
        self._read_on_driver = {s for stage in stages if stage.on_driver for s, _ in stage.inputs}
        self._held: dict[int, list[Block] | None] = {}
        self._frames: dict[int, DataFrame] = {}
        self._broadcasts: dict[int, Broadcast[list[Block]]] = {}
        self._sent: Accumulator[Any] | None = None

    @contextlib.contextmanager
    def running(self, keeps_lineage: bool = False) -> Iterator[None]:
        """The result is asked for within this, which frees what the stages have left."""
        try:
            with _failures.on_driver():
                yield
        finally:
            for stage, frame in self._frames.items():
                if self._readers[stage] > 1:
                    release(frame)
            # Otherwise Spark may need them to compute lost blocks again, and cleans up by itself.
            if not keeps_lineage:
                for broadcast in self._broadcasts.values():
                    with contextlib.suppress(Exception):  # Spark may be gone.
                        broadcast.destroy()

    def small_result(self) -> list[Block] | None:
        """The last stage's blocks, if the driver has run it."""
        return self._hold(len(self._stages) - 1)

    def result_frame(self) -> DataFrame:
        """The last stage's blocks, as tasks would compute them."""
        return self._frame(len(self._stages) - 1)

    def measure(self) -> list[Amount]:
        """Runs the query, and returns what each stage has sent."""
        self._sent = self.spark.sparkContext.accumulator({}, _Merge())
        with self.running():
            if self.small_result() is None:
                self.result_frame().count()
        return _blocks.totals(self._stages, self._sent.value)

    def _hold(self, number: int) -> list[Block] | None:
        """The stage's blocks if the driver keeps them, or None if they stay on the executors."""
        if number not in self._held:
            self._held[number] = self._fetch(number)
        return self._held[number]

    def _fetch(self, number: int) -> list[Block] | None:
        stage = self._stages[number]
        if not stage.program:
            return list(_blocks.pack(stage.given, number, 0))
        runs_here = stage.on_driver and all(self._hold(s) is not None for s, _ in stage.inputs)
        seems_small = runs_here if stage.on_driver else number in self._read_on_driver
        if not (seems_small or stage.is_broadcast):
            return None
        # Estimates have led here. If they prove wrong, the stage runs again and its rows stay away.
        most_bytes = None if stage.is_broadcast else _MOST_BYTES_ON_DRIVER // stage.tasks
        work = self._work(number, most_bytes, runs_here)
        if runs_here:
            blocks = list(work.run(0, []))
        else:
            blocks = list(_blocks.from_spark(self._schedule(work).toArrow().to_batches()))
        return None if _blocks.OVERFLOW in blocks else blocks

    def _work(self, number: int, most_bytes: int | None, runs_here: bool) -> _tasks.Work:
        stage = self._stages[number]
        held = {
            s: blocks if runs_here else self._broadcast(s, blocks)
            for s, _ in stage.inputs
            if (blocks := self._hold(s)) is not None
        }
        return _tasks.Work(number, stage.program, stage.inputs, held, most_bytes, self._sent)

    def _broadcast(self, number: int, blocks: list[Block]) -> list[Block] | Broadcast[list[Block]]:
        if sum(len(block.data) for block in blocks) <= _MOST_BYTES_IN_CLOSURE:
            return blocks
        if number not in self._broadcasts:
            self._broadcasts[number] = self.spark.sparkContext.broadcast(blocks)
        return self._broadcasts[number]

    def _frame(self, number: int) -> DataFrame:
        """The blocks that the stage sends, on the executors."""
        if number not in self._frames:
            self._frames[number] = self._schedule(self._work(number, None, runs_here=False))
            if self._readers[number] > 1:
                self._frames[number].persist(StorageLevel.DISK_ONLY)
        return self._frames[number]

    def _schedule(self, work: _tasks.Work) -> DataFrame:
        tasks = self._stages[work.stage].tasks
        remote = {s: reading for s, reading in work.inputs if s not in work.held}
        if not remote:
            source, run = self.spark.range(0, tasks, 1, tasks), work.over_numbers
        elif "in place" in remote.values():
            (source,), run = map(self._frame, remote), work.over_senders
        else:
            blocks = functools.reduce(lambda a, b: a.union(b), map(self._frame, remote))
            source = blocks.repartitionById(tasks, "partition")
            run = functools.partial(work.over_partitions, tasks)
        return source.mapInArrow(run, _blocks.SPARK_SCHEMA)


def release(frame: DataFrame) -> None:
    with contextlib.suppress(Exception):  # Spark may be gone.
        frame.unpersist()
