#!/bin/sh
# Runs a DVC stage's script with the Python that has etd, whether or not it is activated.
# DVC_ROOT is the real workspace while `dvc exp run --temp` works in a copy, whose code is used.
root=${DVC_ROOT:-.}
export PYTHONPATH=".${PYTHONPATH:+:$PYTHONPATH}"
for python in "$(cat "$root/.etd/python" 2>/dev/null)" "$root/.venv/bin/python"; do
    [ -x "$python" ] && exec "$python" "$@"
done
exec python3 "$@"
