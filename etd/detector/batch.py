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

    def chunks(self) -> Iterator[Meters]: ...


class Population:
    """A source's meters after `prepare`, and the peer statistics of them all."""

    def __init__(self, source: MeterChunks, prepare: Callable[[Meters], Meters]) -> None:
        self._source, self._prepare = source, prepare
        self._whole: Meters | None = None
        self.peers = Peers.of(self.chunks())

    def chunks(self, shard: Shard = EVERY_METER) -> Iterator[Meters]:
        index, count = shard
        if not 0 <= index < count:
            raise EtdError(f"There is no shard {index} of {count}: they count from 0.")
        total = len(self._source)
        start, stop = total * index // count, total * (index + 1) // count
        for chunk in [self._whole] if self._whole else map(self._prepare, self._source.chunks()):
            # A source that fits in one chunk is read only once.
            self._whole = chunk if len(chunk) == total else None
            if max(start, 0) < min(stop, len(chunk)):
                yield chunk.take(slice(max(start, 0), stop))
            start, stop = start - len(chunk), stop - len(chunk)
            if stop <= 0:
                return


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


def score_chunks(
    model: Lookout,
    source: MeterChunks,
    shard: Shard = EVERY_METER,
    population: Population | None = None,
) -> Iterator[tuple[Meters, pd.DataFrame]]:
    """Each chunk, at the model's interval, and its scores, ranked within the chunk.

    Peers are always the whole source, so neither chunks nor shards change a score. To use them
    too, as `model.expected_kwh(chunk, population.peers)` does, make the `population` and pass it.
    """
    population = population or Population(source, model.convert)
    for chunk in population.chunks(shard):
        yield chunk, model.score(chunk, population.peers)


def score_source(
    model: Lookout,
    source: MeterChunks,
    shard: Shard = EVERY_METER,
    population: Population | None = None,
) -> pd.DataFrame:
    """A row for every meter of the shard, best suspect first."""
    tables = [scores for _, scores in score_chunks(model, source, shard, population)]
    return ranked(pd.concat(tables)) if tables else pd.DataFrame(columns=COLUMNS)


def score_day_chunks(
    model: Lookout, source: MeterChunks, shard: Shard = EVERY_METER
) -> Iterator[pd.DataFrame]:
    """`meter_id`, `date` and `score` of every day that can be judged, in that order."""
    population = Population(source, model.convert)
    for chunk in population.chunks(shard):
        scores, dates = model.score_days(chunk, population.peers), chunk.dates.astype(str)
        for rows in blocks(*scores.shape):
            meter, day = np.isfinite(scores[rows]).nonzero()
            ids = pd.Categorical.from_codes(meter, chunk.ids[rows])
            columns = ids, pd.Categorical.from_codes(day, dates), scores[rows][meter, day]
            yield pd.DataFrame(dict(zip(DAY_COLUMNS, columns, strict=True)))
