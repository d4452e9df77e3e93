"""The cores and GPU that this process may use."""

import os
import shutil
import subprocess
from functools import cache

THREADS_VARIABLE = "OMP_NUM_THREADS"


def thread_count() -> int:
    """The rule's `threads` under Snakemake, which sets the variable; otherwise every core."""
    if limit := os.environ.get(THREADS_VARIABLE):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def has_gpu() -> bool:
    """Whether an NVIDIA GPU is present and not hidden by CUDA_VISIBLE_DEVICES."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True)
    return listing.returncode == 0 and "GPU" in listing.stdout
