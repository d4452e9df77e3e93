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
CHECKOUT, FIRST_RELEASE = Path(__file__).parents[2], "5f4db23"
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    core_seconds: float
    peak_mb: float
    """Of the largest single process."""


def run(*commands: Command, cwd: Path | None = None, launcher: Command = ()) -> Cost:
    """Run the commands in turn. A `launcher`, such as Slurm's srun, starts each of them."""
    seconds, core_seconds, peak_kb = 0.0, 0.0, 0
    for command in commands:
        with tempfile.NamedTemporaryFile("r") as usage:
            # GNU time, because a child forked from here would count this process's memory.
            timed = [*launcher, "/usr/bin/time", "--format=%U %S %M", "-o", usage.name, *command]
            started = time.perf_counter()
            done = subprocess.run(
                timed, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            seconds += time.perf_counter() - started
            if done.returncode:
                sys.exit(f"{' '.join(map(os.fspath, command))} failed:\n{done.stdout[-3000:]}")
            user, system, kilobytes = map(float, usage.read().split())
            core_seconds, peak_kb = core_seconds + user + system, max(peak_kb, kilobytes)
    return Cost(seconds, core_seconds, peak_kb / 1024)


def first_release(clone: Path) -> Command:
    """Check out the first release. A command that follows these words runs its code."""
    if not clone.exists():
        run(["git", "clone", "--quiet", CHECKOUT, clone])
        run(["git", "checkout", "--quiet", FIRST_RELEASE], cwd=clone)
    return ["env", f"PYTHONPATH={clone}"]


def side_by_side(contenders: dict[str, Callable[[], Cost]], rounds: int = 1) -> dict[str, Cost]:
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
    return medians


def each(commands: dict[str, Command], cwd: Path | None = None) -> dict[str, Cost]:
    """Run the commands once, in order, and print what each cost."""
    costs = {}
    for name, command in commands.items():
        costs[name] = run(command, cwd=cwd)
        print(_line(name, costs[name]), flush=True)
    return costs


def _line(name: str, cost: Cost) -> str:
    return (
        f"  {name:<40}{cost.seconds:9.2f} s {cost.core_seconds:8.1f} core-s {cost.peak_mb:7.0f} MB"
    )
