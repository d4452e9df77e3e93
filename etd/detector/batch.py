"""Train on and score files of any size, a chunk of meters at a time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from etd.detector.features.peers import Peers
from etd.detector.lookout import COLUMNS, Lookout, ranked, working_interval
from etd.detector.sampling import training_sample
from etd.errors import EtdError
from etd.meters import Meters
from etd.read.load import open_meters
from etd.read.options import ReadOptions
from etd.workers import blocks

Shard = tuple[int, int]
"""Part i of n, counted from 0."""
EVERY_METER = (0, 1)
DAY_COLUMNS = ("meter_id", "date", "score")


class MeterChunks(Protocol):
    """What `open_meters` gives."""

    def __len__(self) -> int: ...

    def chunks(self, *, shard: Shard = EVERY_METER) -> Iterator[Meters]: ...


class Population:
    """A source's meters after `prepare`, and the peer statistics of them all.

    Unless the `peers` are given, all the meters are read to count them.
    """

    def __init__(
        self, source: MeterChunks, prepare: Callable[[Meters], Meters], peers: Peers | None = None
    ) -> None:
        self._source, self._prepare = source, prepare
        self._whole: Meters | None = None
        self.peers = peers or Peers.of(self.chunks())

    def chunks(self, shard: Shard = EVERY_METER) -> Iterator[Meters]:
        index, count = shard
        if not 0 <= index < count:
            raise EtdError(f"There is no shard {index} of {count}: they count from 0.")
        if self._whole and shard == EVERY_METER:
            yield self._whole
            return
        for chunk in map(self._prepare, self._source.chunks(shard=shard)):
            # A source that fits in one chunk is read only once.
            self._whole = chunk if len(chunk) == len(self._source) else None
            yield chunk


def train_files(
    paths: Sequence[Path],
    options: ReadOptions,
    seed: int = 0,
    relabel: Callable[[Meters], Meters] | None = None,
) -> Lookout:
    with open_meters(paths, options) as source:
        return train_source(source, seed, relabel)


def train_source(
    source: MeterChunks, seed: int = 0, relabel: Callable[[Meters], Meters] | None = None
) -> Lookout:
    """Train on a sample of the source's meters. `relabel` adds labels, such as visit outcomes."""

    def prepare(meters: Meters) -> Meters:
        meters = meters.to_interval(working_interval(meters.interval))
        return relabel(meters) if relabel else meters

    population = Population(source, prepare)
    return Lookout.train(training_sample(population.chunks()), seed, peers=population.peers)


def score_population(
    model: Lookout, population: Population, shard: Shard = EVERY_METER
) -> pd.DataFrame:
    """A row for every meter of the shard, best suspect first.

    Peers are always the whole population, so neither chunks nor shards change a score.
    """
    tables = [model.score(chunk, population.peers) for chunk in population.chunks(shard)]
    return ranked(pd.concat(tables)) if tables else pd.DataFrame(columns=COLUMNS)


def score_day_chunks(
    model: Lookout, population: Population, shard: Shard = EVERY_METER
) -> Iterator[pd.DataFrame]:
    """`meter_id`, `date` and `score` of every day that can be judged, in that order."""
    for chunk in population.chunks(shard):
        scores, dates = model.score_days(chunk, population.peers), chunk.dates.astype(str)
        for rows in blocks(*scores.shape):
            meter, day = np.isfinite(scores[rows]).nonzero()
            ids = pd.Categorical.from_codes(meter, chunk.ids[rows])
            columns = ids, pd.Categorical.from_codes(day, dates), scores[rows][meter, day]
            yield pd.DataFrame(dict(zip(DAY_COLUMNS, columns, strict=True)))
