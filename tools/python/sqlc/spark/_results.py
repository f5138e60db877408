"""Takes a job's result where it is wanted, without the driver ever holding much of it."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import shutil
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow
from pyspark import StorageLevel
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_schema

from sqlc import _native
from sqlc.spark import _blocks, _failures, _tasks
from sqlc.spark._blocks import Block
from sqlc.spark._job import Job, release

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PIECE_BYTES = 16 << 20


def print_to(job: Job, format: str, sink: Callable[[bytes], None]) -> None:
    with _pieces(job) as pieces:
        _native.StageRunner(job.program).print(pieces, format, sink)


def write_file(job: Job, path: str, format: str) -> None:
    with _pieces(job) as pieces:
        _native.StageRunner(job.program).write(pieces, path, format)


@contextlib.contextmanager
def _pieces(job: Job) -> Iterator[Iterable[object]]:
    """Runs the query to its end, so that it fails before any output. Then yields its streams."""
    with job.running():
        if (blocks := job.small_result()) is not None:
            yield [_blocks.unpack(blocks)]
            return
        frame = job.result_frame().persist(StorageLevel.DISK_ONLY)
        try:
            yield map(_blocks.unpack, _fetch_in_order(frame))
        finally:
            release(frame)


def _fetch_in_order(frame: DataFrame) -> Iterator[Iterable[Block]]:
    """Spark hands over whole partitions, so the blocks are first shuffled into small ones."""
    frame = frame.where("length(data) > 0")
    shares = frame.groupBy("sender").agg(functions.count("*"), functions.expr("max(length(data))"))
    if not (found := sorted(shares.collect())):
        return iter(())
    senders, counts, largest = zip(*found, strict=True)
    starts = list(itertools.accumulate(counts, initial=0))
    step = max(1, _PIECE_BYTES // max(largest))
    start_of = functions.map_from_arrays(functions.lit(list(senders)), functions.lit(starts[:-1]))
    piece = ((start_of[frame.sender] + frame.number) / step).cast("int")
    rows = frame.select("*", piece.alias("piece")).repartitionById(-(-starts[-1] // step), "piece")
    return (
        [Block(*row[:-1]) for row in group]
        for _, group in itertools.groupby(
            rows.toLocalIterator(prefetchPartitions=True), lambda row: row.piece
        )
    )


def write_folder(job: Job, folder: Path) -> None:
    if os.path.lexists(folder):
        raise _failures.failure("io", f"{folder}: it exists already")
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    try:
        draft.mkdir()
        _write_parts(job, draft)
        draft.rename(folder)
    except OSError as error:
        raise _failures.failure("io", f"cannot write '{folder}': {error.strerror}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_parts(job: Job, folder: Path) -> None:
    with job.running():
        if (blocks := job.small_result()) is not None:
            _tasks.write_part(job.program, folder, 0, blocks)
            return
        write = functools.partial(_tasks.write, job.program, folder)
        senders = job.result_frame().mapInArrow(write, "sender int").collect()
    # A task that was killed may have left a draft of its own.
    for name in set(os.listdir(folder)) - {_tasks.file_name(row.sender) for row in senders}:
        (folder / name).unlink()


def to_frame(job: Job) -> DataFrame:
    """Runs the query now, to report its errors, and leaves its blocks on the executors."""
    runner = _native.StageRunner(job.program)
    empty = runner.assemble([])
    names = [name for name, _ in empty.columns()]
    schema = _schema_for_spark(empty)
    with job.running(keeps_lineage=True):
        if (small := job.small_result()) is not None:
            rows = runner.assemble([_blocks.unpack(small)])
            table = _blocks.batches_of(rows).read_all().rename_columns(schema.names)
            return job.spark.createDataFrame(table.cast(schema)).toDF(*names)
        blocks = job.result_frame().persist(StorageLevel.DISK_ONLY)
        try:
            blocks.count()
        except BaseException:
            release(blocks)
            raise
        assemble = functools.partial(_tasks.assemble, job.program, schema)
        frame = blocks.mapInArrow(assemble, from_arrow_schema(schema)).toDF(*names)
        weakref.finalize(frame, release, blocks)
        return frame


def _schema_for_spark(rows: _native.Rows) -> pyarrow.Schema:
    """Columns are numbered, since their names may repeat."""
    fields: list[tuple[str, pyarrow.DataType]] = []
    for field in _blocks.batches_of(rows).schema:
        if pyarrow.types.is_interval(field.type):
            message = f"column '{field.name}' is an interval of months, which PySpark cannot hold"
            raise _failures.failure("unsupported", message)
        is_time = pyarrow.types.is_timestamp(field.type)
        fields.append(
            (f"c{len(fields)}", pyarrow.timestamp("us", "UTC") if is_time else field.type)
        )
    return pyarrow.schema(fields)
