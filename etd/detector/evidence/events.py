"""Signs in a meter's log of events. One at the start of a drop is strong; one alone is weak."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from etd.detector.evidence.accounts import exchange_dates
from etd.detector.evidence.outages import is_outage
from etd.detector.evidence.record import DROP_SHARE, MEMORY, Record, Sign, date_attribute
from etd.meters import DAY

WORDS_OF_EVENT = {
    "cover_open": "The meter's cover was opened",
    "magnet": "The meter sensed a magnet",
    "reverse_flow": "Energy flowed backwards through the meter",
    "power_loss": "The meter lost power while its neighbours kept theirs",
}


def _unexplained(record: Record, has_solar: np.ndarray) -> pd.DataFrame:
    """The `row`, `date` and `event` of the tamper events that have no innocent cause on file.

    The utility's own staff open meters, and what came before their last visit is settled.
    """
    meters, events, past = record.meters, record.meters.events, record.past_inspections
    rows, dates = meters.rows_of(events), events["timestamp"].to_numpy("M8[D]")
    move_in = date_attribute(meters, "move_in")
    settled = np.fmax.reduce(
        [
            record.latest(past["row"], past["date"]),
            exchange_dates(record),
            np.where(move_in < record.today, move_in, np.datetime64("NaT", "D")),
        ]
    )
    is_innocent = (dates <= settled[rows]) | is_outage(meters, record.peers.power_losses)
    is_innocent |= np.abs(dates - date_attribute(meters, "status_date")[rows]) <= DAY
    is_innocent |= (events["event"] == "reverse_flow").to_numpy() & has_solar[rows]
    table = pd.DataFrame({"row": rows, "date": dates, "event": events["event"].to_numpy(object)})
    return table[~is_innocent & table["event"].isin(WORDS_OF_EVENT)]


def _fall_in_words(kept: float) -> str:
    if kept < 0.02:
        return "all but stopped"
    return f"been at least {int(100 * (1 - kept))}% lower"


def event_signs(record: Record, has_solar: np.ndarray) -> Iterator[Sign]:
    """At most one sign for each meter and kind of event."""
    if record.meters.events.empty:
        return
    for name, events in _unexplained(record, has_solar).groupby("event"):
        rows, dates = events["row"].to_numpy(), events["date"].to_numpy("M8[D]")
        events = events.assign(kept=record.share_kept(rows, dates))
        words = WORDS_OF_EVENT[str(name)]
        drops = events[events["kept"] < DROP_SHARE].sort_values("kept", kind="stable")
        drops = drops.drop_duplicates("row")
        sentences = [
            f"{words} on {date:%Y-%m-%d}, and use has {_fall_in_words(kept)} since."
            for date, kept in zip(drops["date"], drops["kept"], strict=True)
        ]
        yield Sign(f"{name} at a drop", drops["row"].to_numpy(), sentences)
        is_alone = (dates >= record.today[rows] - MEMORY) & ~events["row"].isin(drops["row"])
        alone = events[is_alone].groupby("row")["date"].agg(["size", "max"])
        sentences = [
            f"{words} {f'{count} times, last ' if count > 1 else ''}on {date:%Y-%m-%d}."
            for count, date in zip(alone["size"], alone["max"], strict=True)
        ]
        yield Sign(f"{name} alone", alone.index.to_numpy(), sentences)
