"""Signs in a customer's account: its status, a move, an exchange, solar panels and its history."""

from collections.abc import Iterator

import numpy as np

from etd.detector.evidence.record import (
    DROP_SHARE,
    LONG_MEMORY,
    MEMORY,
    Record,
    Sign,
    attribute,
    date_attribute,
)
from etd.detector.features.change import Change
from etd.detector.features.panel import DAY_PARTS, cut, reading_ends, spans_of
from etd.detector.features.totals import IDLE_KWH
from etd.meters import DAY
from etd.windows import mean, median, ratio

SWITCHED_OFF = ("disconnected", "closed")
UNOCCUPIED = (*SWITCHED_OFF, "vacant")
SAYS_NO = ("no", "n", "false", "0", "none")
STANDBY_KWH = 3
"""A day's use that a refrigerator and an alarm can explain in an empty home."""
STOPPED_SHARE = 0.1
"""Neither solar panels nor a sound new meter leave less than this share of the earlier use."""
NIGHT_SHARE = 0.7


def _status(record: Record) -> tuple[np.ndarray, np.ndarray]:
    """Each account's status and its date or NaT: from the attributes, or else the latest bills."""
    meters, facts = record.meters, record.meters.facts
    status = attribute(meters, "status").to_numpy(object, copy=True)
    since = date_attribute(meters, "status_date")
    if "status" in facts and "status" not in meters.attributes:
        known = facts[["meter_id", "date", "status"]].dropna()
        previous = known.groupby("meter_id", observed=True)["status"].shift()
        changes = known[known["status"] != previous].drop_duplicates("meter_id", keep="last")
        rows = meters.rows_of(changes)
        status[rows], since[rows] = changes["status"].str.lower(), changes["date"].to_numpy("M8[D]")
    return np.where(since >= record.today, "", status), since


def _status_signs(record: Record) -> Iterator[Sign]:
    status, dates = _status(record)
    rows = np.flatnonzero(np.isin(status, UNOCCUPIED))
    if not len(rows):
        return
    status, dates, spans = status[rows], dates[rows], spans_of(record.meters)
    ends = reading_ends(record.totals[rows])
    # Without a date, only the latest readings are sure to be from after the change.
    since = np.where(np.isnat(dates), record.edges[(ends - spans.short).clip(0)], dates + DAY)
    is_since = record.edges[:-1] >= since[:, None]
    daily = np.where(is_since, record.daily_kwh(rows), np.nan)
    latest = cut(daily, np.arange(len(rows)), ends, spans.medium)
    is_off = np.isin(status, SWITCHED_OFF)
    is_used = (median(latest) > np.where(is_off, IDLE_KWH, STANDBY_KWH)) & (
        np.isfinite(latest).sum(1) >= spans.short // 2
    )
    kwh = np.nansum(np.where(is_since, record.totals[rows], 0), axis=1)
    states = np.array(
        [
            f"The account is {word}"
            if np.isnat(date)
            else f"The account has been {word} since {date}"
            for word, date in zip(status, dates, strict=True)
        ]
    )
    sentences = np.array(
        [
            f"{state}, yet the meter has recorded {energy:,.0f} kWh from {first} on."
            if used
            else f"{state}, so little use is expected."
            for state, used, energy, first in zip(states, is_used, kwh, since, strict=True)
        ]
    )
    shown = is_used & is_off
    yield Sign(
        "used while disconnected", rows[shown], sentences[shown].tolist(), since[shown], kwh[shown]
    )
    for name, shown in {"used while vacant": is_used & ~is_off, "not in use": ~is_used}.items():
        yield Sign(name, rows[shown], sentences[shown].tolist())


def _wound_back(record: Record, has_solar: np.ndarray) -> Iterator[Sign]:
    """A net meter runs backwards honestly, and an inspection settles what came before it."""
    if "register_fall_kwh" not in record.meters.facts:
        return
    falls, past = record.facts("register_fall_kwh"), record.past_inspections
    rows, dates = falls["row"].to_numpy(), falls["date"].to_numpy("M8[D]")
    is_settled = dates <= record.latest(past["row"], past["date"])[rows]
    is_settled |= dates <= date_attribute(record.meters, "move_in")[rows]
    is_old = dates < record.today[rows] - LONG_MEMORY
    groups = falls[~(is_settled | is_old | has_solar[rows])].groupby("row")
    found = groups.agg(count=("value", "size"), kwh=("value", "sum"), first=("date", "min"))
    for name, part in {"once": found["count"] == 1, "repeatedly": found["count"] > 1}.items():
        rows, since = found.index[part].to_numpy(), found["first"][part].to_numpy("M8[D]")
        sentences = [
            f"The register went down by {kwh:,.0f} kWh at the reading of {first}."
            if count == 1
            else f"The register went down {count} times from {first} on, by {kwh:,.0f} kWh in all."
            for count, kwh, first in zip(
                found["count"][part], found["kwh"][part], since, strict=True
            )
        ]
        # What was used in the periods of the falls went unrecorded too.
        totals = record.totals[rows]
        is_unread = np.isnan(totals) & (record.edges[1:] >= since[:, None])
        is_unread &= record.edges[1:] <= record.read_until[rows, None]
        unread_kwh = is_unread.sum(axis=1) * np.nan_to_num(mean(totals))
        kwh = found["kwh"][part].to_numpy() + unread_kwh
        yield Sign(f"register fell {name}", rows, sentences, since, kwh)


def exchange_dates(record: Record) -> np.ndarray:
    """When each meter was last exchanged, by its attributes, events or serial number; or NaT."""
    meters, changes = record.meters, record.facts("is_exchange")
    events = meters.events[meters.events["event"] == "meter_exchange"]
    stated = date_attribute(meters, "meter_exchange")
    sources = [
        np.where(stated < record.today, stated, np.datetime64("NaT", "D")),
        record.latest(meters.rows_of(events), events["timestamp"]),
        record.latest(changes["row"], changes["date"]),
    ]
    return np.fmax.reduce(sources)


def _exchanged(record: Record) -> Sign:
    dates = exchange_dates(record)
    rows = np.flatnonzero(dates >= record.today - LONG_MEMORY)
    kept = record.share_kept(rows, dates[rows])
    rows = rows[(kept < DROP_SHARE) & (kept > STOPPED_SHARE)]
    sentences = [f"Use fell when the meter was exchanged, on {date}." for date in dates[rows]]
    return Sign("drop at an exchange", rows, sentences)


def solar_homes(record: Record, change: Change) -> tuple[np.ndarray, np.ndarray]:
    """Which meters have solar panels, and since when, or NaT.

    Exported energy counts, unless the meter has all but stopped importing or the account says that
    there are no panels: a meter that was turned round exports too.
    """
    meters, exports = record.meters, record.facts("exported_kwh")
    stated, since = attribute(meters, "solar"), date_attribute(meters, "solar")
    says_no = stated.isin(SAYS_NO).to_numpy()
    first_export = exports.drop_duplicates("row")
    exported_since = record.latest(first_export["row"], first_export["date"])
    is_exporting = ~np.isnat(exported_since) & ~says_no
    is_exporting &= ~(change.features["reported_share"] < STOPPED_SHARE)
    has_solar = ((stated != "").to_numpy() & ~says_no & ~(since >= record.today)) | is_exporting
    return has_solar, np.fmin(since, exported_since)


def _night_share(change: Change) -> np.ndarray:
    """Use in the first and last sixth of the day since the onset, as a share of before it."""
    parts = np.array_split(change.panel.kwh, DAY_PARTS, axis=2)
    night = mean(np.concatenate([parts[0], parts[-1]], axis=2)) * np.exp(-change.panel.trend)
    return ratio(mean(change.after(night)), mean(change.before(night)))


def _solar_signs(
    record: Record, change: Change, has_solar: np.ndarray, since: np.ndarray
) -> Iterator[Sign]:
    kept = change.features["reported_share"]
    could_explain = has_solar & (kept < 1) & (kept > STOPPED_SHARE)
    if not could_explain.any():
        return
    if change.panel.has_shape:
        rows = np.flatnonzero(could_explain & (_night_share(change) > NIGHT_SHARE))
        sentence = "The home has solar panels, and its use at night has held."
        yield Sign("drop from solar panels", rows, [sentence] * len(rows))
        return
    rows = np.flatnonzero(could_explain)
    is_new = ~np.isnat(since[rows]) & (record.share_kept(rows, since[rows]) < DROP_SHARE)
    sentences = [f"Use fell when solar panels started, by {date}." for date in since[rows[is_new]]]
    yield Sign("drop from solar panels", rows[is_new], sentences)
    sentence = "The home has solar panels, which may explain a drop."
    yield Sign("solar panels", rows[~is_new], [sentence] * int((~is_new).sum()))


def _history(record: Record) -> Iterator[Sign]:
    move_in = date_attribute(record.meters, "move_in")
    is_new = (move_in > record.edges[0]) & (move_in >= record.today - MEMORY)
    rows = np.flatnonzero(is_new & (move_in < record.read_until))
    sentence = "The customer moved in on {}, so earlier readings are not compared."
    yield Sign("new customer", rows, [sentence.format(date) for date in move_in[rows]])
    thefts = record.past_inspections[record.past_inspections["label"] == 1]
    dates = record.latest(thefts["row"], thefts["date"])
    rows = np.flatnonzero(~np.isnat(dates) & ~((move_in > dates) & (move_in < record.today)))
    sentences = [f"An inspection found theft here on {date}." for date in dates[rows]]
    yield Sign("earlier theft", rows, sentences)


def account_signs(
    record: Record, change: Change, has_solar: np.ndarray, solar_since: np.ndarray
) -> Iterator[Sign]:
    """`change` is each meter's likeliest lasting change. The rest is from `solar_homes`."""
    yield from _status_signs(record)
    yield from _wound_back(record, has_solar)
    yield from _solar_signs(record, change, has_solar, solar_since)
    yield _exchanged(record)
    yield from _history(record)
