"""The cores and the GPU that this process may use."""

import os
import shutil
import subprocess
from functools import cache

THREADS_VARIABLE = "OMP_NUM_THREADS"
CPU = "cpu"


def thread_count() -> int:
    """The rule's `threads` under Snakemake, which sets the variable; otherwise every core."""
    # OpenMP allows a list, such as `4,2`, whose first number is for the outermost level.
    limit = os.environ.get(THREADS_VARIABLE, "").split(",")[0].strip()
    if limit.isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def gpu_name() -> str | None:
    """The kinds of NVIDIA GPU in this machine, unless CUDA_VISIBLE_DEVICES hides them all.

    A GPU that is listed may still be unusable, so whoever asks must be able to do without it.
    """
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True)
    if listing.returncode != 0:
        return None
    return ", ".join(sorted(set(listing.stdout.strip().splitlines()))) or None


def has_gpu() -> bool:
    return gpu_name() is not None


def device_name(used_gpu: bool) -> str:
    """What the record of a fit says that it ran on."""
    return (gpu_name() or "gpu") if used_gpu else CPU
