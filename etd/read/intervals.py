"""The earlier names of what is now in etd.intervals and etd.meters."""

from etd.intervals import as_seconds
from etd.meters import Meters

__all__ = ["as_seconds", "to_interval"]
to_interval = Meters.to_interval
