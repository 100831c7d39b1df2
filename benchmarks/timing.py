"""Timing that the benchmarks share."""

import time
import tracemalloc
from collections.abc import Callable


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(
    entrants: dict[str, Callable[[], object]], rounds: int = 5, least: float = 0.2
) -> dict[str, float]:
    """Each entrant's best seconds per call. They take turns, so noise falls on all alike."""
    calls = {name: max(1, int(least / seconds(work))) for name, work in entrants.items()}
    best = dict.fromkeys(entrants, float("inf"))
    for _ in range(rounds):
        for name, work in entrants.items():
            start = time.perf_counter()
            for _ in range(calls[name]):
                work()
            best[name] = min(best[name], (time.perf_counter() - start) / calls[name])
    return best


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(s: float) -> str:
    unit, scale = ("s", 1) if s >= 1 else ("ms", 1e3) if s >= 1e-3 else ("µs", 1e6)
    return f"{s * scale:.3g} {unit}"


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
