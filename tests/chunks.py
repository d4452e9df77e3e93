"""Meters in memory, served as an open file serves them."""

from dataclasses import dataclass

from etd.meters import Meters


@dataclass
class Chunks:
    meters: Meters
    size: int = 10_000

    def __len__(self):
        return len(self.meters)

    def chunks(self, shard=(0, 1)):
        first, end = (len(self) * number // shard[1] for number in (shard[0], shard[0] + 1))
        starts = range(first, end, self.size)
        return (self.meters.take(slice(start, min(start + self.size, end))) for start in starts)
