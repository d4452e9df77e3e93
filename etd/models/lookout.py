"""The default detector as a model of an experiment. It reads meters, not the prepared rows."""

from typing import TYPE_CHECKING

import numpy as np

from etd.models.base.contract import Model
from etd.models.base.rows import Rows
from etd.settings import Frozen

if TYPE_CHECKING:
    import pandas as pd

    from etd.meters import Meters


class PipelineLookout(Model):
    Settings = Frozen
    libraries = ("xgboost",)
    needs_history = True

    def fit(self, train: Rows, validation: Rows) -> None:
        from etd.detector.lookout import Lookout

        rows, self.used_balancing = train.unbalanced(), False
        left_out = tuple(rows.origin()[1].unseen_attacks)
        self.detector = Lookout.train(rows.history, self.seed, left_out=left_out)

    def score(self, rows: Rows) -> np.ndarray:
        from etd.prepare.examples import locate

        (examples, readings), meters = rows.origin(), rows.unlabelled().history
        if readings.is_by_day:
            scores = self.detector.score_days(meters)[locate(meters, examples)]
        else:
            table = self.score_meters(meters).set_index("meter_id")
            scores = table["score"].loc[examples["meter_id"]].to_numpy(dtype=float)
        return np.nan_to_num(scores)  # what cannot be judged is not accused

    def score_meters(self, meters: "Meters") -> "pd.DataFrame":
        return self.detector.score(meters)

    def to_files(self) -> dict[str, bytes]:
        return self.detector.to_files()

    def restore(self, files: dict[str, bytes]) -> None:
        from etd.detector.lookout import Lookout

        self.detector = Lookout.from_files(files)


MODEL = PipelineLookout
