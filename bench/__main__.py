"""The command line of `./dev bench`."""

import argparse
import json
import os
import platform
import sys
from dataclasses import asdict, replace
from pathlib import Path

from bench import cache, chart
from bench.ahead_of_time import AHEAD_OF_TIME_SUITES, run_ahead_of_time_suite
from bench.engine import EngineError, Setup
from bench.peers import PEERS
from bench.peers.stored import DuckDb
from bench.processes import DATASET, PROCESS_SUITES, run_process_suite
from bench.sql_text import query_names
from bench.suites import SUITES, Options, Suite, prepare, run_suites


def _peer_names(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    if unknown := set(names) - set(PEERS):
        raise argparse.ArgumentTypeError(f"no peer named {min(unknown)}")
    return names


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times sqlc against other engines and checks every answer against DuckDB's.",
        epilog="suites:\n"
        + "\n".join(f"  {k}  {s.title} (scale {s.dataset.scale:g})" for k, s in SUITES.items())
        + "".join(f"\n  {k}  {t} (scale {DATASET.scale:g})" for k, t in PROCESS_SUITES.items())
        + "".join(f"\n  {k}  {s.title} (not in ALL)" for k, s in AHEAD_OF_TIME_SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", type=str.upper, metavar="SUITE", help="default: A; or ALL")
    add("--quick", action="store_true", help="short for ALL --scale 1 --peers duckdb")
    add("--scale", type=float, help="scale factor, instead of each suite's own")
    add("--queries", type=query_names, default=[], help="such as 1,6,17-22")
    add("--peers", type=_peer_names, default=list(PEERS), help=f"{','.join(PEERS)} or none")
    add("--python", action="store_true", help="also run sqlc through its Python package")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--repeats", type=int, default=2, help="runs after the first; the best of all counts")
    add("--memory", type=float, help="GiB for each engine; default: half of all")
    add("--timeout", type=float, default=30, help="seconds that an engine may take for a query")
    add("--check", action="store_true", help="run sqlc alone, once loaded and once from Parquet")
    add("--prepare", action="store_true", help="only make the data, databases and answers")
    add("--sqlc", default="build/bin/sqlc", help="the command to measure")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for sqlc")
    add("--json", type=Path, default=cache.ROOT / "result.json", help="the chart goes beside it")
    arguments = parser.parse_args()
    if arguments.quick:
        arguments.suites = arguments.suites or ["ALL"]
        arguments.scale, arguments.peers = 1, ["duckdb"]
    if arguments.suites == ["ALL"]:
        arguments.suites = [*SUITES, *PROCESS_SUITES]
    if unknown := set(arguments.suites) - {*SUITES, *PROCESS_SUITES, *AHEAD_OF_TIME_SUITES}:
        parser.error(f"no suite named {min(unknown)}")
    return arguments


def _installed(peers: list[str]) -> list[str]:
    if not cache.install(DuckDb.packages):
        sys.exit("bench: cannot install DuckDB, which writes the data and gives the answers")
    missing = [name for name in peers if not cache.install(PEERS[name].packages)]
    for name in missing:
        cache.log(f"skipping {name}, which cannot be installed")
    return [name for name in peers if name not in missing]


def _chosen_suites(arguments: argparse.Namespace) -> list[tuple[str, Suite]]:
    chosen = []
    for letter in arguments.suites or ["A"]:
        if letter not in SUITES:
            continue
        suite = SUITES[letter]
        dataset = replace(suite.dataset, scale=arguments.scale or suite.dataset.scale)
        if arguments.check:
            chosen.append((letter, Suite("Answers, loaded", dataset, True, first_run=True)))
            chosen.append((letter, Suite("Answers, from Parquet", dataset, False, first_run=True)))
        else:
            chosen.append((letter, replace(suite, dataset=dataset)))
    return chosen


def main() -> int:
    arguments = _parse_arguments()
    machine_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    options = Options(
        sqlc_command=[arguments.sqlc, *(f"--set={setting}" for setting in arguments.set)],
        peers=_installed([] if arguments.check else arguments.peers),
        queries=arguments.queries,
        threads=arguments.threads,
        memory_bytes=int(arguments.memory * 2**30 if arguments.memory else machine_bytes / 2),
        repeats=arguments.repeats,
        timeout=arguments.timeout,
        python=arguments.python,
    )
    by_setup: dict[Setup, list[tuple[str, Suite]]] = {}
    for letter, suite in _chosen_suites(arguments):
        by_setup.setdefault(options.setup(suite), []).append((letter, suite))
    if arguments.prepare:
        for setup in by_setup:
            prepare(setup, options.peers)
        return 0

    results = []
    try:
        for suites in by_setup.values():
            for result in run_suites(suites, options):
                result.print()
                results.append(result)
        for letter in sorted(PROCESS_SUITES.keys() & arguments.suites):
            dataset = replace(DATASET, scale=arguments.scale or DATASET.scale)
            results.append(run_process_suite(letter, dataset, options))
            results[-1].print()
        for letter in sorted(AHEAD_OF_TIME_SUITES.keys() & arguments.suites):
            suite = AHEAD_OF_TIME_SUITES[letter]
            dataset = replace(suite.dataset, scale=arguments.scale or suite.dataset.scale)
            results.append(
                run_ahead_of_time_suite(letter, replace(suite, dataset=dataset), options)
            )
            results[-1].print()
    except (EngineError, FileNotFoundError) as error:
        sys.exit(f"bench: {error}")
    machine = {"platform": platform.platform(), "cores": os.cpu_count(), "bytes": machine_bytes}
    document = {"machine": machine, "suites": [asdict(result) for result in results]}
    arguments.json.write_text(json.dumps(document, indent=1))
    cache.log(f"wrote {arguments.json}")
    if any(result.peers for result in results) and cache.install(chart.PACKAGES):
        chart.draw(results, arguments.json.with_suffix(".svg"))
    return 0 if all(result.passed for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
