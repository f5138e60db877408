"""Runs random queries, and writes a small script for each that sqlc gets wrong."""

import argparse
import itertools
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tests.random.engines import setup_script
from tests.random.judge import PLAIN_MODE, Case, Fault, Judge, random_mode, settings_script
from tests.random.many_pairs import many_pairs_statement
from tests.random.queries import Generator
from tests.random.shrink import shrink
from tests.random.sql import Dialect
from tests.random.tables import Storage, random_tables

_QUERIES_PER_SEED = 100
_SETTINGS_HEADER = Path(__file__).parents[2] / "runtime/base/settings.h"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev fuzz", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, help=f"the first; each gives {_QUERIES_PER_SEED} queries")
    add("--queries", type=int, default=10_000, help="how many to run")
    add("--seconds", type=float, help="start no further seed after this time")
    add("--only", type=int, metavar="N", help="run only query N of the first seed")
    add("--faults", type=int, default=5, help="stop after this many")
    add("--shrink", type=float, default=20, metavar="SECONDS", help="time to spend on each fault")
    add("--timeout", type=float, default=30, metavar="SECONDS", help="what counts as a hang")
    add("--sqlc", type=Path, default="build/bin/sqlc", help="the command to test")
    add("--output", type=Path, default="build/fuzz", help="the folder for the scripts")
    return parser.parse_args()


def _cases(arguments: argparse.Namespace) -> Iterator[tuple[str, Case]]:
    optimizations = re.findall(r'X\(k\w+, "(\w+)"', _SETTINGS_HEADER.read_text())
    start = time.monotonic()
    for seed in itertools.count(arguments.seed):
        tables = random_tables(Random(seed))
        for number in range(_QUERIES_PER_SEED) if arguments.only is None else [arguments.only]:
            rng = Random(f"{seed}-{number}")
            query = many_pairs_statement(rng, tables) if number % 10 == 9 else None
            query = query or Generator(rng, tables).statement()
            modes = (random_mode(rng, optimizations) for _ in range(2))
            yield f"{seed}-{number}", Case(tables, query, *modes)
        is_late = arguments.seconds is not None and time.monotonic() - start > arguments.seconds
        if is_late or arguments.only is not None:
            return


def _write_script(case: Case, fault: Fault, scratch: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for table in case.tables:
        if table.storage is Storage.PARQUET:
            shutil.copy(scratch / f"{table.name}.parquet", folder)
    query = case.query.sql.render(Dialect.SQLC) + ";\n"
    script = "".join(f"-- {line}\n" for line in [fault.summary, *fault.details.splitlines()])
    script += setup_script(case.tables, folder) + "SET jit = 'fast'; SET threads = 1;\n"
    script += settings_script(case.mode, PLAIN_MODE) + query
    if fault.summary != "differs from DuckDB" and case.other_mode != case.mode:
        script += settings_script(case.other_mode, case.mode) + query
    path = folder / "script.sql"
    path.write_text(script)
    return path


def main() -> int:
    arguments = _parse_arguments()
    outcomes: Counter[str] = Counter()
    faults = 0
    name = ""
    with tempfile.TemporaryDirectory(prefix="sqlc-fuzz-") as scratch:
        judge = Judge(arguments.sqlc, Path(scratch), arguments.timeout)
        for name, case in itertools.islice(_cases(arguments), arguments.queries):
            outcome = judge.check(case)
            if isinstance(outcome, str):
                outcomes[outcome] += 1
                continue
            case, fault = shrink(judge, case, outcome, arguments.shrink)
            judge.load(case.tables)
            path = _write_script(case, fault, Path(scratch), arguments.output / name)
            print(f"{path}: {fault.summary}", flush=True)
            faults += 1
            if faults == arguments.faults:
                break
        judge.close()
    counts = "".join(f", {count} {outcome}" for outcome, count in outcomes.most_common())
    print(f"{outcomes.total() + faults} queries, up to {name}: {faults} faults{counts}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
