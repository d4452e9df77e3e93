"""The one error that users see as a message instead of a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class EtdError(Exception):
    """A problem that the user can fix. The message names the file, the cause and the remedy."""


def refuse_newer(file: object, stored_version: int, known_version: int) -> None:
    if stored_version > known_version:
        raise EtdError(f"{file}: written by a newer etd. Upgrade etd to open it.")


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """End the process with one line for bad input, a full disk or Ctrl-C."""
    try:
        yield
    except EtdError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: {error.strerror}' if error.filename else error}")
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        sys.exit(130)
