"""`etd score` for the models that experiments fit, other than lookout."""

import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from etd.field.spreadsheet import write_in_parts, write_spreadsheet
from etd.meters import Meters
from etd.models.base.new_data import ranked_by_score
from etd.models.base.registry import load_model


def write_scores(
    model_path: Path, chunks: Iterable[Meters], out: Path, *, per_day: bool, trust: bool
) -> str:
    """Scores the meters with the model's first fold, and returns a line that says what it did."""
    if trust:
        sys.path.append(str(Path.cwd()))  # the user's own modules lie in the workspace
    model = load_model(model_path, trust=trust)
    if per_day:
        tables = (model.score_days(chunk).astype({"date": str}) for chunk in chunks)
        return f"Scored {write_in_parts(tables, ('meter_id', 'date', 'score'), out):,} days."
    scores = ranked_by_score(pd.concat(model.score(chunk) for chunk in chunks))
    write_spreadsheet(scores, out)
    return (
        f"Scored {scores['score'].count():,} of {len(scores):,} meters. A higher score is more "
        "suspect, but it is not a probability."
    )
