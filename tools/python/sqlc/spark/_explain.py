"""Shows a query's stages, and what moves between them."""

from __future__ import annotations

import dataclasses
import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlc import _native
from sqlc.spark import _failures

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from sqlc.spark._blocks import Amount

_JSON_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Exchange:
    """The way of one stage's rows to those that read them. Stages are numbered from 1."""

    kind: str  # "shuffle", "broadcast", "gather", or "filter" for a runtime filter's keys.
    source: int
    targets: tuple[int, ...]
    rows: int | None = None  # These are known once it has run.
    bytes: int | None = None  # What all tasks read counts once for each.


def exchanges(stages: list[_native.Stage], sent: list[Amount] | None) -> Iterator[Exchange]:
    for number, stage in enumerate(stages):
        is_filter = any(reading == "in place" for _, reading in stage.inputs)
        for kind, targets in _ways_from(number, stages):
            exchange = Exchange("filter" if is_filter else kind, number + 1, targets)
            if sent is not None:
                copies = stages[targets[0] - 1].tasks if kind == "broadcast" else 1
                amount = sent[number]
                exchange = dataclasses.replace(
                    exchange, rows=amount.rows, bytes=amount.bytes * copies
                )
            yield exchange


def _ways_from(source: int, stages: list[_native.Stage]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """One broadcast serves all its readers, while each reader has a shuffle of its own."""
    sharing = []
    for target, reader in enumerate(stages, 1):
        readings = {reading for s, reading in reader.inputs if s == source} - {"in place"}
        if readings and reader.tasks == 1:
            yield "gather", (target,)
        elif "whole" in readings:
            sharing.append(target)
        elif readings:
            yield "shuffle", (target,)
    if sharing:
        yield "broadcast", tuple(sharing)


def explain(
    spark: SparkSession, stages: list[_native.Stage], options: _native.ExplainOptions
) -> str:
    from sqlc.spark._job import Job

    if options.style == "dot":
        raise _failures.failure("unsupported", "stages print as tree, shape, spark or json")
    start = time.perf_counter()
    sent = Job(spark, stages).measure() if options.analyze else None
    seconds = time.perf_counter() - start
    moves = list(exchanges(stages, sent))
    plans = [stage.plan.decode(errors="replace") for stage in stages]
    if options.style == "json":
        document = {
            "version": _JSON_VERSION,
            "stages": [
                {"stage": number, "tasks": stage.tasks, "on_driver": stage.on_driver}
                | json.loads(plan)
                for number, (stage, plan) in enumerate(zip(stages, plans, strict=True), 1)
            ],
            "exchanges": list(map(dataclasses.asdict, moves)),
        }
        measured = {"rows": sent[-1].rows, "run_seconds": seconds} if sent else {}
        return json.dumps(document | measured, indent=2, ensure_ascii=False) + "\n"

    paragraphs = []
    for number, (stage, plan) in enumerate(zip(stages, plans, strict=True), 1):
        place = "on the driver" if stage.on_driver else f"in {_counted(stage.tasks, 'task')}"
        lines = [f"Stage {number}, {place}"]
        lines += (f"  {_describe(move)}" for move in moves if move.source == number)
        paragraphs.append("\n".join([*lines, plan]))
    if sent:
        paragraphs.append(f"Returned {_counted(sent[-1].rows, 'row')} in {seconds:.2f} s\n")
    return "\n".join(paragraphs)


def _describe(exchange: Exchange) -> str:
    targets = ", ".join(map(str, exchange.targets))
    text = f"{exchange.kind} to stage{'s' * (len(exchange.targets) > 1)} {targets}"
    if exchange.rows is None or exchange.bytes is None:
        return text
    return f"{text}  ·  {_counted(exchange.rows, 'row')}, {_counted(exchange.bytes, 'byte')}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
