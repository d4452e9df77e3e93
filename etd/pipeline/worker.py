"""Processes that run the rules' scripts.

Most jobs take less time than importing their libraries does, so a process that has finished one
job waits for the next.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import psutil

from etd.errors import EtdError
from etd.pipeline.job import Job

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
MAX_IDLE_BYTES = 1500 << 20
_idle_by_threads: dict[int, list["Worker"]] = defaultdict(list)


class Worker:
    def __init__(self, threads: int) -> None:
        self.connection, theirs = Pipe()
        # Libraries read their thread limits once, when they are imported.
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                env=environment,
                pass_fds=[theirs.fileno()],
            )

    def stop(self) -> None:
        self.process.communicate()


def run_in_worker(script: Path, job: Job, log: Path, threads: int, uses_gpu: bool) -> None:
    """Call the script's `run(job)`. What it writes to standard error goes to the log."""
    idle = _idle_by_threads[threads]
    try:
        worker = idle.pop()
    except IndexError:
        worker = Worker(threads)
    try:
        worker.connection.send((script, job, log))
        error = worker.connection.recv()
    except (EOFError, ConnectionError):
        raise EtdError(f"its process was ended, or ran out of memory. See {log}.") from None
    # Libraries keep memory that they have used, on the GPU too, until their process ends.
    if error or uses_gpu or psutil.Process(worker.process.pid).memory_info().rss > MAX_IDLE_BYTES:
        worker.stop()
    else:
        idle.append(worker)
    if error:
        raise EtdError(error)


def _run(script: Path, job: Job, log: Path) -> str | None:
    """Returns the message of an error, if there was one."""
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    if str(script.parent) not in sys.path:
        sys.path.append(str(script.parent))
    started, error = time.monotonic(), None
    try:
        runpy.run_path(str(script))["run"](job)
    except (EtdError, OSError) as problem:
        error = str(problem)
    except Exception:
        error = traceback.format_exc()
    print(f"{job}: {error or 'done'} ({time.monotonic() - started:.1f} s)", file=sys.stderr)
    return error


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # This returns when the parent's end of the pipe is closed.
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    parent = Connection(int(sys.argv[1]))
    while parent.poll(None):
        try:
            parent.send(_run(*parent.recv()))
        except EOFError:
            break
