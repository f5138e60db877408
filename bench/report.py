"""A suite's measurements, as a table and as JSON."""

from dataclasses import dataclass, field, replace
from statistics import geometric_mean

SQLC = "sqlc"
PYTHON = "python"  # sqlc through its package.


@dataclass
class Measurement:
    seconds: list[float] = field(default_factory=list)
    error: str | None = None
    mismatch: str | None = None

    @property
    def best(self) -> float | None:
        return None if self.error else min(self.seconds)

    @property
    def problem(self) -> str | None:
        return self.error or (self.mismatch and f"wrong answer: {self.mismatch}")


@dataclass
class EngineResult:
    version: str
    peak_bytes: int = 0
    queries: dict[str, Measurement] = field(default_factory=dict)

    def times(self) -> dict[str, float]:
        return {name: query.best for name, query in self.queries.items() if query.best is not None}

    def first_runs(self) -> "EngineResult":
        queries = {name: replace(q, seconds=q.seconds[:1]) for name, q in self.queries.items()}
        return replace(self, queries=queries)


@dataclass
class SuiteResult:
    suite: str
    title: str
    dataset: str
    threads: int
    engines: dict[str, EngineResult] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self._problems()

    @property
    def peers(self) -> list[str]:
        return [name for name in self.engines if name not in (SQLC, PYTHON)]

    def speedups(self, peer: str, interface: str = SQLC) -> dict[str, float]:
        """How many times faster sqlc is, on the queries that it got right and the peer ran."""
        ours = self.engines[interface]
        theirs = self.engines[peer].times()
        return {
            name: theirs[name] / seconds
            for name, seconds in ours.times().items()
            if name in theirs and not ours.queries[name].problem
        }

    def mean_speedup(self, peer: str, interface: str = SQLC) -> float | None:
        return _mean(self.speedups(peer, interface))

    def _problems(self) -> list[str]:
        return [
            f"{interface} {name}: {measurement.problem.strip()}"
            for interface, result in self.engines.items()
            for name, measurement in result.queries.items()
            if interface not in self.peers and measurement.problem
        ]

    def print(self) -> None:
        versions = ", ".join(f"{peer} {self.engines[peer].version}" for peer in self.peers)
        print(f"\n{self.suite}. {self.title}: {self.dataset}, {self.threads} threads. {versions}")
        engines = self.engines.values()
        ours = self.engines[SQLC].queries
        _print_line("ms", [*self.engines, *(f"vs {peer[:7]}" for peer in self.peers)])
        for name in ours:
            times = [_milliseconds(engine.queries[name]) for engine in engines]
            _print_line(name, times + [_ratio(self.speedups(p).get(name)) for p in self.peers])
        means = [_mean(engine.times()) for engine in engines]
        ratios = [_ratio(self.mean_speedup(peer)) for peer in self.peers]
        _print_line("geomean", [f"{mean * 1e3:.1f}" if mean else "-" for mean in means] + ratios)
        if PYTHON in self.engines:
            ratios = [_ratio(self.mean_speedup(peer, PYTHON)) for peer in self.peers]
            _print_line(PYTHON, [""] * len(engines) + ratios)
        _print_line("peak MB", [str(engine.peak_bytes >> 20) for engine in engines])
        right = [sum(not query.problem for query in e.queries.values()) for e in engines]
        _print_line("right", [f"{count}/{len(ours)}" for count in right])
        for problem in self._problems():
            print(problem)


def _mean(values: dict[str, float]) -> float | None:
    return geometric_mean(values.values()) if values else None


def _milliseconds(measurement: Measurement) -> str:
    if measurement.best is None:
        return "error"
    return f"{'?' if measurement.mismatch else ''}{measurement.best * 1e3:.1f}"


def _ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def _print_line(label: str, cells: list[str]) -> None:
    print(f"{label:<8}{''.join(f'{cell:>11}' for cell in cells)}", flush=True)
