"""The default detector as a pipeline model. It reads meters, not the prepared rows."""

from dataclasses import replace

import numpy as np

from etd.errors import EtdError
from etd.models.base.contract import Context, Model, Rows
from etd.settings import Frozen


def _context(rows: Rows) -> Context:
    if rows.context is None:
        raise EtdError("lookout needs the meters behind the rows.")
    return rows.context()


def _unlabelled(context: Context) -> Context:
    unknown = np.full_like(context.meters.labels, np.nan)
    return replace(context, meters=replace(context.meters, labels=unknown))


class PipelineLookout(Model):
    Settings = Frozen
    libraries = ("xgboost",)
    needs_context = True

    def fit(self, train: Rows, validation: Rows) -> None:
        from etd.detector.lookout import Lookout

        context = _context(train)
        meters = (_unlabelled(context) if context.is_by_day else context).meters
        self.detector = Lookout.train(meters, self.seed)

    def score(self, rows: Rows) -> np.ndarray:
        from etd.prepare.examples import locate

        context = _unlabelled(_context(rows))
        meter, date = locate(context.meters, context.examples)
        if context.is_by_day:
            scores = self.detector.score_days(context.meters)[meter, date]
        else:
            table = self.detector.score(context.meters).set_index("meter_id")
            scores = table["score"].loc[context.meters.ids].to_numpy(dtype=float)[meter]
        return np.nan_to_num(scores)  # what cannot be judged is not accused

    def to_files(self) -> dict[str, bytes]:
        return self.detector.to_files()

    def restore(self, files: dict[str, bytes]) -> None:
        from etd.detector.lookout import Lookout

        self.detector = Lookout.from_files(files)


MODEL = PipelineLookout
