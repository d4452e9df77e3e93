"""Wall time and peak memory of whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
ETD = BIN / "etd"
BASELINES = Path(__file__).parent / "baselines"
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    """Of the largest single process."""


def run(*commands: Command, cwd: Path | None = None) -> Cost:
    seconds, peak_kb = 0.0, 0
    for command in commands:
        with tempfile.NamedTemporaryFile("r") as peak:
            # GNU time, because a child forked from here would count this process's memory.
            timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
            started = time.perf_counter()
            done = subprocess.run(
                timed, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            seconds += time.perf_counter() - started
            if done.returncode:
                sys.exit(f"{' '.join(map(os.fspath, command))} failed:\n{done.stdout[-3000:]}")
            peak_kb = max(peak_kb, int(peak.read()))
    return Cost(seconds, peak_kb / 1024)


def side_by_side(contenders: dict[str, Callable[[], Cost]], rounds: int = 1) -> None:
    """Print each one's median over interleaved rounds, and its time over the first one's."""
    costs = [{name: contender() for name, contender in contenders.items()} for _ in range(rounds)]
    medians = {
        name: sorted((cost[name] for cost in costs), key=lambda cost: cost.seconds)[rounds // 2]
        for name in contenders
    }
    first = next(iter(medians.values()))
    for name, cost in medians.items():
        ratio = "" if cost is first else f" {cost.seconds / first.seconds:6.2f}x the first's time"
        print(_line(name, cost) + ratio, flush=True)


def each(commands: dict[str, Command], cwd: Path | None = None) -> dict[str, Cost]:
    """Run the commands once, in order, and print what each cost."""
    costs = {}
    for name, command in commands.items():
        costs[name] = run(command, cwd=cwd)
        print(_line(name, costs[name]), flush=True)
    return costs


def _line(name: str, cost: Cost) -> str:
    return f"  {name:<40}{cost.seconds:9.2f} s {cost.peak_mb:7.0f} MB"
