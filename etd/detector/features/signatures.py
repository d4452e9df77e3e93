"""The traces that frauds leave in the time since a change, against the whole record before it.

A home's always-on load is a floor under its readings. A holiday brings every reading down to that
floor, and most frauds go through it: on all days, on some days, or in some hours.
"""

import numpy as np

from etd.detector.features.change import NOISE_FLOOR, Change
from etd.windows import (
    Features,
    RunningMeans,
    correlation,
    fold,
    lagged,
    mean,
    median,
    prefixed,
    quantiles,
    ratio,
    spread,
)

FLOOR_DEPTHS = (0.25, 0.7, 1.6)
"""How far under the floor, in log power, a reading is counted."""


def signature_features(change: Change) -> Features:
    """A row of features for each row of the change's panel."""
    panel = change.panel
    features = _backwards(change) | _low_periods(change)
    for name in ("against_peers", "base", "peak") if panel.has_shape else ("against_peers",):
        features |= prefixed(f"whole_{name}", _level(change, panel.levels[name]))
    if panel.has_shape:
        features |= _under_floor(change) | _by_hour(change) | _repeated_lows(change)
    return (
        features
        | _last_use(change)
        | {"periods_earlier": np.isfinite(change.earlier(panel.totals)).sum(axis=1)}
    )


def _level(change: Change, level: np.ndarray) -> Features:
    """How one level of each period, in logs, has moved."""
    spans, trend = change.panel.spans, change.panel.trend
    earlier, since = change.earlier(level), change.since(level)
    lowest, low, usual = quantiles(earlier, 0.02, 0.15, 0.5)
    before, latest = median(change.before(level)), level[:, -spans.medium :]
    shares = (0.05, 0.25, 0.5, 0.75, 0.95)
    features = {
        f"fall{round(100 * share)}": value - before
        for share, value in zip(shares, quantiles(since, *shares), strict=True)
    }
    # The largest move of the earlier record says how much this home changes for honest reasons.
    running = RunningMeans(earlier)
    moves = running.between(0, spans.medium)[0] - running.between(-spans.medium, 0)[0]
    first = change.take(level, change.panel.is_seen.argmax(axis=1), spans.usual)
    age = np.where(np.isnan(level), np.nan, np.arange(level.shape[1], dtype=np.float32))
    year_ago = lagged(level, spans.year)
    features |= {
        "mean_fall": mean(since) - mean(earlier),
        "under_lowest": _share(since < lowest[:, None] - NOISE_FLOOR, since),
        "under_low": _share(since < low[:, None], since),
        "before_against_usual": before - usual,
        "latest_against_lowest": median(latest) - lowest,
        "latest_low_against_lowest": quantiles(latest, 0.1)[0] - lowest,
        "latest_against_first": median(latest) - median(first),
        "earlier_move": quantiles(np.abs(moves), 0.9)[0],
        "slide": correlation(level, age),
        "slide_since": correlation(since, change.since(age)),
        "against_last_year": mean(change.since(level - year_ago)),
        "follows_peers_before": correlation(earlier, change.earlier(trend)),
        "follows_peers_since": correlation(since, change.since(trend)),
    }
    if spans.short == 7:
        features |= prefixed("weekday", _spread_of(by_weekday(since) - by_weekday(earlier)))
    return features


def by_weekday(values: np.ndarray) -> np.ndarray:
    """Rows by seven means, of which the last is for the weekday of the last period."""
    return mean(fold(values, 7), axis=1)


def _spread_of(changes: np.ndarray) -> Features:
    lowest, second, middle, highest = quantiles(changes, 0, 0.17, 0.5, 1)
    return {"lowest": lowest, "second": second, "gap": middle - second, "highest": highest}


def _share(is_true: np.ndarray, values: np.ndarray) -> np.ndarray:
    return ratio(is_true.sum(axis=1), np.isfinite(values).sum(axis=1))


def _low_periods(change: Change) -> Features:
    """The periods that are far below the usual: how many, and whether anybody was at home."""
    panel = change.panel
    level = panel.levels["against_peers"]
    is_low = level < median(change.before(level))[:, None] - 0.5
    low_since = is_low & change.is_since
    features = {
        "low_share": ratio(low_since.sum(axis=1), change.is_since.sum(axis=1)),
        "low_share_earlier": _share(is_low & ~change.is_since, change.earlier(level)),
        "low_count": low_since.sum(axis=1),
        "low_spells": (low_since[:, 1:] & ~low_since[:, :-1]).sum(axis=1),
        "low_ago": np.where(low_since.any(axis=1), low_since[:, ::-1].argmax(axis=1), np.nan),
        "low_spread": spread(np.where(low_since, level, np.nan)),
        "trend_change": mean(change.since(panel.trend)) - mean(change.before(panel.trend)),
    }
    described = panel.levels | panel.textures
    for name in ("total", "base", "peak", "swing", "roughness", "zeros"):
        if name in described:
            now = median(np.where(low_since, described[name], np.nan))
            features[f"low_{name}_change"] = now - median(change.before(described[name]))
    return features


def _last_use(change: Change) -> Features:
    """The last periods with any use. People who leave wind down first; a bypass is sudden."""
    panel = change.panel
    is_live = panel.totals > 0
    count_back = is_live[:, ::-1].cumsum(axis=1)[:, ::-1]
    live = np.where(is_live, panel.levels["total"], np.nan)
    last = np.where(count_back <= 3, live, np.nan)
    return {
        "last_use": median(last) - quantiles(live, 0.75)[0],
        "last_use_ago": (count_back == 0).sum(axis=1),
    }


def _backwards(change: Change) -> Features:
    """Negative readings, and readings that repeat the one before."""
    panel = change.panel
    series = panel.kwh.reshape(len(panel.kwh), -1)
    is_repeat = (series == lagged(series, 1)) & (series > 0)
    is_negative = panel.kwh < 0
    negative = panel.share_of_slots(is_negative)
    repeats = panel.share_of_slots(is_repeat.reshape(panel.kwh.shape))
    # Over five weeks, since a register may be wound back only once a month.
    lately = slice(-panel.spans.usual - panel.spans.short, None)
    lowest = np.fmin.reduce(panel.kwh[:, lately], axis=(1, 2))
    at_night = is_negative[:, lately, : max(panel.kwh.shape[2] // 6, 1)]
    return {
        "negative_share": mean(change.since(negative)),
        "negative_periods": (negative[:, lately] > 0).sum(axis=1),
        "negative_each": ratio(mean(negative), mean(panel.negative)),
        "negative_earlier": mean(change.earlier(negative)),
        # The sun cannot explain these.
        "negative_at_night": at_night.mean(axis=(1, 2)),
        "most_negative": np.fmin(ratio(lowest, change.usual_kwh), 0),
        "repeats_since": mean(change.since(repeats)),
        "repeats_earlier": mean(change.earlier(repeats)),
    }


def _under_floor(change: Change) -> Features:
    panel = change.panel
    features: Features = {}
    floor = median(change.before(panel.levels["lowest"]))
    for depth in FLOOR_DEPTHS:
        is_under = panel.log_kw < (floor - depth)[:, None, None]
        share = panel.share_of_slots(is_under)
        since, earlier = change.since(share), change.earlier(share)
        under = {
            "since": mean(since),
            "earlier": mean(earlier),
            "days": _share(since > 0.1, since),
            "latest": mean(share[:, -panel.spans.short :]),
        }
        features |= prefixed(f"under_floor{depth}", under)
    return features


def hourly_change(change: Change) -> np.ndarray:
    """Rows by slots: the mean log power after the change, less that before it."""
    log_kw = change.panel.log_kw
    return mean(change.after(log_kw), axis=1) - mean(change.before(log_kw), axis=1)


def _by_hour(change: Change) -> Features:
    """Whether the fall keeps to certain hours, and how sharply those begin and end."""
    log_kw = change.panel.log_kw
    low_before, low_after = (
        quantiles(side(log_kw).transpose(0, 2, 1), 0.2)[0] for side in (change.before, change.after)
    )
    changes = {"hours": hourly_change(change), "hourly_floor": low_after - low_before}
    features: Features = {}
    for name, moved in changes.items():
        slots = moved.shape[1]
        width = max(slots // 8, 1)
        smooth = np.mean([np.roll(moved, step - width // 2, 1) for step in range(width)], axis=0)
        edges = smooth - np.roll(smooth, width, axis=1)
        steps = moved - np.roll(moved, max(slots // 24, 1), axis=1)
        quarters = np.array_split(np.roll(moved, slots // 8, axis=1), 4, axis=1)
        measured = _spread_of(smooth) | {
            "edge": np.minimum(edges.max(axis=1), -edges.min(axis=1)),
            "sharp_edge": np.minimum(steps.max(axis=1), -steps.min(axis=1)),
            **{f"quarter{number}": part.mean(axis=1) for number, part in enumerate(quarters)},
            "noon_against_night": quarters[2].mean(axis=1) - quarters[0].mean(axis=1),
        }
        features |= prefixed(name, measured)
    return features


def _repeated_lows(change: Change) -> Features:
    """A bypass holds readings down for hours on end, where a fridge's cycle only dips."""
    panel = change.panel
    before, after = change.before(panel.log_kw), change.after(panel.log_kw)
    width = max(before.shape[2] // 8, 1)

    def quietest_hours(side: np.ndarray) -> list[np.ndarray]:
        series = side.reshape(len(side), -1)
        highest = np.fmax.reduce([np.roll(series, step, axis=1) for step in range(width)])
        quietest = np.fmin.reduce(highest.reshape(side.shape), axis=2)
        return quantiles(quietest, 0.1, 0.25, 0.5, 0.9)

    earlier, later = quietest_hours(before), quietest_hours(after)
    names = ("lowest", "low", "middle", "high")
    pairs = zip(names, earlier, later, strict=True)
    return {f"quiet_hours_{name}": now - then for name, then, now in pairs} | {
        "quiet_hours_under_lowest": later[1] - earlier[0],
        "quiet_hours_after": later[1],
    }
