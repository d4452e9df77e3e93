"""What the office knows besides the readings, and the files that a plan is made from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from etd.detector.batch import MeterChunks
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.meter_ids import read_id_list
from etd.field.network import FeederNetwork
from etd.field.outcomes import read_outcomes, read_pending
from etd.field.survey import Survey
from etd.field.survey_file import peers_basis, read_survey, survey_basis
from etd.read.load import open_meters
from etd.read.options import DEFAULTS, ReadOptions


@dataclass(frozen=True)
class Background:
    outcomes: pd.DataFrame | None = None
    """As `read_outcomes` gives them."""
    pending: pd.DataFrame | None = None
    """As `read_pending` gives them."""
    leave_out: Sequence[str] = ()
    """Meter ids, as the user typed them."""
    network: FeederNetwork | None = None
    survey: Survey | None = None
    """What `etd score` has already found."""


NO_BACKGROUND = Background()


@dataclass(frozen=True)
class InputFiles:
    model: Path
    readings: Sequence[Path]
    options: ReadOptions = DEFAULTS
    store: Path | None = None
    leave_out: Sequence[Path] = ()
    feeder_map: Path | None = None
    transformers: Sequence[Path] = ()
    surveys: Sequence[Path] = ()

    @property
    def paths(self) -> list[Path | None]:
        lists = [*self.readings, *self.options.side_files, *self.leave_out, *self.transformers]
        return [self.model, self.store, self.feeder_map, *self.surveys, *lists]

    def _background(self) -> Background:
        if bool(self.feeder_map) != bool(self.transformers):
            raise EtdError("Feeder balance needs both a feeder map and the transformers' readings.")
        network = None
        if self.feeder_map:
            network = FeederNetwork.read(self.feeder_map, self.transformers, self.options)
        lists = (read_id_list(path, self.options.encoding) for path in self.leave_out)
        return Background(
            outcomes=read_outcomes(self.store) if self.store else None,
            pending=read_pending(self.store) if self.store else None,
            leave_out=[name for names in lists for name in names],
            network=network,
        )

    @contextmanager
    def open(self) -> Iterator[tuple[Lookout, MeterChunks, Background]]:
        """The small files are read first, so that a mistake in one is reported at once."""
        model, background = Lookout.load(self.model), self._background()
        with open_meters(self.readings, self.options) as source:
            if self.surveys:
                basis = survey_basis(peers_basis(model, source), self.model, background.outcomes)
                background = replace(background, survey=read_survey(self.surveys, basis))
            yield model, source, background
