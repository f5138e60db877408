"""The suites, and how they are run."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial

from bench import cache
from bench.answers import Answer, load_answers
from bench.datasets import Dataset
from bench.engine import Engine, EngineError, Setup
from bench.peers import PEERS
from bench.peers.peer import PeerProcess
from bench.report import PYTHON, SQLC, EngineResult, Measurement, SuiteResult
from bench.sqlc_package import SqlcPackage
from bench.sqlc_process import Sqlc

# A query that has taken an engine this long is not run a third time. It is run a second, because
# the first may mostly wait for memory that the machine has yet to provide.
_ENOUGH_SECONDS = 1.5


@dataclass(frozen=True)
class Suite:
    title: str
    dataset: Dataset
    loaded: bool = True
    first_run: bool = False  # Times each query once, in engines that have not seen it.


SUITES = {
    "A": Suite("TPC-H, loaded, repeated run", Dataset("tpch", 10)),
    "B": Suite("TPC-H, loaded, first run", Dataset("tpch", 10), first_run=True),
    "C": Suite("TPC-H scrambled, loaded, repeated run", Dataset("tpch", 10, scrambled=True)),
    "D": Suite("TPC-DS, loaded, repeated run", Dataset("tpcds", 10)),
    "E": Suite("Single operators, loaded, repeated run", Dataset("operators", 10)),
    "F": Suite("TPC-H from Parquet, repeated run", Dataset("tpch", 10), loaded=False),
    "G": Suite("Small TPC-H, loaded, first run", Dataset("tpch", 1), first_run=True),
    "J": Suite("Logs, events and graphs, loaded, repeated run", Dataset("mixed", 10)),
    "K": Suite("The same on 1,000 rows, first run", Dataset("mixed", 0.0005), first_run=True),
    "L": Suite("Logs, events and graphs from Parquet", Dataset("mixed", 10), loaded=False),
}


@dataclass(frozen=True)
class Options:
    sqlc_command: list[str]
    peers: list[str]
    queries: list[str]  # Empty for all.
    threads: int
    memory_bytes: int  # For each engine.
    repeats: int
    timeout: float
    python: bool = False  # Whether sqlc also runs through its Python package.

    def setup(self, suite: Suite) -> Setup:
        return Setup(suite.dataset, suite.loaded, self.threads, self.memory_bytes)


def prepare(setup: Setup, peers: list[str]) -> dict[str, Answer]:
    """Makes whatever is needed and missing."""
    setup.dataset.prepare(setup.threads)
    for name in peers if setup.loaded else []:
        PEERS[name].prepare(setup)
    return load_answers(setup)


def _measure(engine: Engine, sql: str, answer: Answer, measurement: Measurement) -> None:
    seconds = measurement.seconds
    if measurement.error or (len(seconds) > 1 and sum(seconds) > _ENOUGH_SECONDS):
        return
    try:
        run = engine.run(sql)
    except EngineError as error:
        measurement.error = str(error)
        return
    measurement.seconds.append(run.seconds)
    measurement.mismatch = measurement.mismatch or answer.mismatch(run.rows)


def _open(name: str, opened: dict[str, Engine], setup: Setup, options: Options) -> Engine:
    if name == SQLC:
        return Sqlc(options.sqlc_command, setup, options.timeout)
    if name == PYTHON:
        command = opened[SQLC]
        assert isinstance(command, Sqlc)
        package = partial(SqlcPackage, installation=command.installation())
        return PeerProcess(package, setup, options.timeout)
    return PeerProcess(PEERS[name], setup, options.timeout)


def _run_together(
    names: list[str], setup: Setup, answers: dict[str, Answer], options: Options
) -> dict[str, EngineResult]:
    queries = {name: setup.dataset.queries_for(name) for name in names}
    chosen = [name for name in options.queries or sorted(answers) if name in answers]
    with ExitStack() as stack:
        engines: dict[str, Engine] = {}
        for name in names:
            try:
                engines[name] = stack.enter_context(closing(_open(name, engines, setup, options)))
            except EngineError as error:
                if name not in PEERS:
                    raise
                cache.log(f"skipping {name}, which cannot open {setup.dataset.name}: {error}")

        cache.log(f"running {', '.join(engines)} on {setup.dataset.name}")
        results = {name: EngineResult(engine.version()) for name, engine in engines.items()}
        # The engines take turns, so that a change in the machine's pace touches them alike.
        for query in chosen * (1 + options.repeats):
            for name, engine in engines.items():
                measurement = results[name].queries.setdefault(query, Measurement())
                _measure(engine, queries[name][query], answers[query], measurement)
        for name, engine in engines.items():
            results[name].peak_bytes = engine.peak_memory()
        return results


def run_suites(suites: list[tuple[str, Suite]], options: Options) -> list[SuiteResult]:
    """Runs suites that share a set-up: the first pass over the queries is their first run."""
    setup = options.setup(suites[0][1])
    answers = prepare(setup, options.peers)
    if all(suite.first_run for _, suite in suites):
        options = replace(options, repeats=0)

    alone = [name for name in options.peers if setup.loaded and PEERS[name].fills_memory]
    ours = [SQLC, PYTHON] if options.python else [SQLC]
    together = [*ours, *(name for name in options.peers if name not in alone)]
    engines = _run_together(together, setup, answers, options)
    for name in alone:
        # They compile nothing, so further runs would gain them nothing.
        once_more = replace(options, repeats=min(options.repeats, 1))
        engines |= _run_together([name], setup, answers, once_more)

    first_runs = {name: result.first_runs() for name, result in engines.items()}
    return [
        SuiteResult(
            letter,
            suite.title,
            setup.dataset.name,
            options.threads,
            first_runs if suite.first_run else engines,
        )
        for letter, suite in suites
    ]
