"""Running seeded draws in parallel, and printing what they gave."""

from __future__ import annotations

import argparse
import hashlib
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from joblib import Memory, Parallel, delayed, parallel_config

from benchmarks.data import ROOT

FIGURES = ROOT / "docs" / "images"


def arguments(description: str | None, draws: int | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--draws", type=int, default=draws)
    return parser


def run_draws(draw: Callable[..., Any], count: int, *settings: Any) -> list[Any]:
    """`draw(seed, *settings)` for seeds from 0. Tuning used seeds from 1,000, never these.

    Finished draws are kept until the code changes, so an interrupted run resumes.
    """
    if draw.__module__ == "__main__":  # a worker must be able to import it, and what it calls
        draw = getattr(import_module(sys.modules["__main__"].__spec__.name), draw.__name__)  # type: ignore[union-attr]
    kept = _memory().cache(draw)
    if count == 1:  # its classes have the cores instead
        return [kept(0, *settings)]
    return Parallel(n_jobs=-1)(
        delayed(_on_one_core)(kept, seed, *settings) for seed in range(count)
    )


def _on_one_core(draw: Callable[..., Any], *arguments: Any) -> Any:
    with parallel_config(n_jobs=1):
        return draw(*arguments)


@cache
def _memory() -> Memory:
    digest = hashlib.sha256()
    for package in ("edgeshot", "firmware_sim", "benchmarks"):
        for path in sorted((ROOT / package).rglob("*")):
            if path.suffix in (".py", ".npy", ".npz", ".c", ".h"):
                digest.update(path.read_bytes())
    return Memory(ROOT / ".benchmarks" / digest.hexdigest()[:12], verbose=0)


def percent(shares: Iterable[float]) -> str:
    """The mean, and the standard deviation over the draws."""
    values = 100 * np.array(list(shares))
    return f"{values.mean():.1f}" + (f" ± {values.std(ddof=1):.1f}" if len(values) > 1 else "")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
