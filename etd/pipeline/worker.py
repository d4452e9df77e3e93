"""Processes that run the rules' scripts.

Most jobs take less time than importing their libraries does, so a process that has finished one
job waits for the next.
"""

import atexit
import os
import re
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
from tqdm import tqdm

from etd.errors import EtdError
from etd.hardware import CPU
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
        atexit.register(self.stop)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


def run_in_worker(script: Path, job: Job, log: Path, threads: int) -> str:
    """Call the script's `run(job)`, which may return the name of the GPU that it used.

    Standard error goes to the log, and etd's warnings among it are also shown. Returns the device.
    """
    idle = _idle_by_threads[threads]
    try:
        worker = idle.pop()
    except IndexError:
        worker = Worker(threads)
    log.parent.mkdir(parents=True, exist_ok=True)
    try:
        worker.connection.send((script, job, log))
        error, device = worker.connection.recv()
    except (EOFError, ConnectionError):
        raise EtdError(f"its process was ended, or ran out of memory. See {log}.") from None
    # Libraries keep memory that they have used, on the GPU too, until their process ends.
    is_large = psutil.Process(worker.process.pid).memory_info().rss > MAX_IDLE_BYTES
    if error or is_large or device != CPU:
        worker.stop()
    else:
        idle.append(worker)
    for warning in re.findall(r"^Warning: .*", log.read_text(errors="replace"), re.MULTILINE):
        tqdm.write(f"{job}: {warning}", file=sys.stderr)
    if error:
        raise EtdError(error)
    return device


def _run(script: Path, job: Job, log: Path) -> tuple[str | None, str]:
    """Returns the message of any error, and the device."""
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    if str(script.parent) not in sys.path:
        sys.path.append(str(script.parent))
    started, error, device = time.monotonic(), None, None
    try:
        device = runpy.run_path(str(script))["run"](job)
    except (EtdError, OSError) as problem:
        error = str(problem)
    except Exception:
        error = traceback.format_exc()
    print(f"{job}: {error or 'done'} ({time.monotonic() - started:.1f} s)", file=sys.stderr)
    return error, device if isinstance(device, str) else CPU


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
