"""Scoring files of readings. The commands and the pipeline both call this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from etd.detector.batch import Population, Shard
from etd.detector.lookout import Lookout
from etd.field.labels import labelled_population
from etd.field.outcomes import read_outcomes
from etd.field.survey import ranked_scores, survey_part
from etd.field.survey_file import peers_basis, read_peers, survey_basis, write_part, write_peers
from etd.read.chunks import MeterSource
from etd.read.load import open_meters
from etd.read.options import DEFAULTS, ReadOptions


@dataclass(frozen=True)
class Scoring:
    """A model and the meters to score with it."""

    model_path: Path
    model: Lookout
    source: MeterSource
    outcomes: pd.DataFrame | None
    population: Population

    def save_peers(self, path: Path, origin: dict[str, str]) -> None:
        write_peers(self.population.peers, peers_basis(self.model, self.source), path, origin)

    def save_survey(self, shard: Shard, path: Path, origin: dict[str, str]) -> pd.DataFrame:
        """Returns the shard's ranked scores."""
        part = survey_part(self.model, self.population, shard)
        basis = survey_basis(peers_basis(self.model, self.source), self.model_path, self.outcomes)
        write_part(part, shard, self.population.peers, basis, path, origin)
        return ranked_scores([part])


@contextmanager
def open_scoring(
    model_path: Path,
    readings: Sequence[Path],
    options: ReadOptions = DEFAULTS,
    *,
    store: Path | None = None,
    peers: Path | None = None,
) -> Iterator[Scoring]:
    """Without a file of `peers`, this reads all the meters once to count them."""
    model, outcomes = Lookout.load(model_path), read_outcomes(store) if store else None
    with open_meters(readings, options) as source:
        counted = read_peers(peers, peers_basis(model, source)) if peers else None
        population = labelled_population(model, source, outcomes, counted)
        yield Scoring(model_path, model, source, outcomes, population)
