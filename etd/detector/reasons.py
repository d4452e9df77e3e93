"""What a meter's readings show, in words that a crew can check.

Every figure in a sentence is measured on the readings themselves. None comes from the model.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from etd.detector.features.change import Change
from etd.detector.features.panel import Panel
from etd.detector.loss import Loss
from etd.detector.low_times import low_hours, low_weekdays
from etd.detector.simulated import Verdict
from etd.windows import mean, median, ratio

NO_KIND = "unclear"
NO_REASON = "No lasting change stands out in the readings."
NOTABLE_FALL = 0.15


class Finding(NamedTuple):
    """A sentence for the meters where it `is_shown`, and the tampering that it suggests.

    The sentence's fields are filled from `figures`, which have an item for every meter.
    """

    kind: str | None
    is_shown: np.ndarray
    sentence: str
    figures: tuple[np.ndarray, ...] = ()


def _unit(panel: Panel) -> str:
    return "months" if panel.spans.year == 12 else "days"


def _latest_run(panel: Panel, is_true: np.ndarray) -> np.ndarray:
    """For how many of its latest periods that were read each row `is_true`."""
    is_in_run = np.logical_and.accumulate((is_true | ~panel.is_seen)[:, ::-1], axis=1)[:, ::-1]
    return (is_in_run & panel.is_seen).sum(axis=1)


def _meter_faults(change: Change) -> Iterator[Finding]:
    panel, unit, least = change.panel, _unit(change.panel), min(change.panel.spans.short, 3)
    lowest, highest = np.fmin.reduce(panel.kwh, axis=2), np.fmax.reduce(panel.kwh, axis=2)
    is_level = lowest == highest
    run = _latest_run(panel, is_level & (highest == 0))
    yield Finding(
        "stopped", run >= least, f"Every reading of the last {{}} {unit} is zero.", (run,)
    )

    counts = ((lowest < 0) & change.is_since).sum(axis=1), change.is_since.sum(axis=1)
    at_night = (panel.kwh[..., : max(panel.kwh.shape[2] // 6, 1)] < 0).any(axis=(1, 2))
    is_sudden = (lowest < -0.5 * change.usual_kwh[:, None]).any(axis=1)
    is_backwards = (counts[0] > 0) & (at_night | is_sudden)
    sentence = f"There are negative readings in {{}} of the {{}} {unit} since the start date."
    yield Finding("runs backwards", is_backwards, sentence, counts)
    sentence = "Some readings are negative, but none before 4:00, which fits solar panels."
    yield Finding(None, (counts[0] > 0) & ~is_backwards, sentence)

    run = _latest_run(panel, is_level & (highest == highest[:, -1:]) & (highest > 0))
    sentence = f"Every reading of the last {{}} {unit} is {{:g}} kWh."
    yield Finding("stuck", run > least, sentence, (run, highest[:, -1]))
    if panel.has_shape:
        flat = (is_level & (highest > 0) & change.is_since).sum(axis=1)
        sentence = "On {} of the {} days since the start date, all the day's readings are equal."
        yield Finding(
            "flattened", (2 * flat > counts[1]) & (run <= least), sentence, (flat, counts[1])
        )
    copies = mean(panel.textures["replayed"][:, -panel.spans.short :])
    sentence = f"{{:.0%}} of the latest readings are exact copies of those seven {unit} earlier."
    yield Finding("replayed", (copies > 0.8) & (run <= least), sentence, (copies,))


def _at_times(change: Change, last_dates: np.ndarray) -> Iterator[Finding]:
    """Use that is low only in some hours, on some weekdays, or for spells."""
    panel, kind = change.panel, "bypassed at times"
    is_explained = np.zeros(len(last_dates), dtype=bool)
    found = [low_hours(change)] if panel.has_shape else []
    found += [low_weekdays(change, last_dates)] if _unit(panel) == "days" else []
    for times in found:
        sentence = "{}, use is {:.0%} of what it was before the start date; at other times, {:.0%}."
        yield Finding(
            kind, times.is_clear, sentence, (times.words, times.kept, times.kept_otherwise)
        )
        is_explained |= times.is_clear

    steady, since = panel.totals * np.exp(-panel.trend), change.is_since.sum(axis=1)
    is_low = steady < 0.4 * change.usual_kwh[:, None]
    is_usual = steady > 0.8 * change.usual_kwh[:, None]
    count = (is_low & change.is_since).sum(axis=1)
    is_new = count > 3 * since * mean(np.where(np.isnan(change.earlier(steady)), np.nan, is_low))
    is_mixed = (
        (count >= 3) & (6 * count > since) & (5 * (is_usual & change.is_since).sum(1) > since)
    )
    ago = is_low[:, ::-1].argmax(axis=1)
    step = "M" if _unit(panel) == "months" else "D"
    latest = last_dates.astype(f"M8[{step}]") - ago
    sentence = (
        f"In {{}} of the {{}} {_unit(panel)} since the start date, use was under 40% of the usual; "
        "the latest was {}."
    )
    yield Finding(
        kind, is_new & is_mixed & ~is_explained, sentence, (count, since, latest.astype(str))
    )

    if panel.has_shape:
        zeros = panel.share_of_slots(panel.kwh == 0)
        now, then = mean(change.since(zeros)), mean(change.earlier(zeros))
        is_shown = (now > 0.1) & (now < 0.97) & ~(now - then < 0.08)
        sentence = "{:.0%} of the readings since the start date are zero."
        yield Finding(kind, is_shown, sentence, (now,))


def _mirrored(verdict: Verdict, is_dated: np.ndarray) -> Iterator[Finding]:
    found = verdict.features
    mirrored = found["likeness_if_reversed"]
    is_dated = is_dated & (found["reported_share"] > 0.75)
    is_mirrored = is_dated & (mirrored > 0.15) & (mirrored + found["likeness"] > 0.5)
    sentence = "The daily pattern is the mirror image of the earlier one."
    yield Finding("shifted in time", is_mirrored, sentence)
    is_seamed = is_dated & (found["seam_after"] > 0.5) & (found["periods_since"] >= 7)
    sentence = "Days join up at midnight only when they are read backwards."
    yield Finding("shifted in time", is_seamed, sentence)


def _shape_changes(verdict: Verdict, is_dated: np.ndarray) -> Iterator[Finding]:
    found = verdict.features
    at_peak = found["at_peak_after"]
    is_capped = (at_peak > 0.15) & (at_peak <= 0.9) & (found["zeros_after"] < 0.05)
    sentence = "{:.0%} of the readings sit at their day's highest value."
    yield Finding("capped", is_capped, sentence, (at_peak,))
    is_erratic = is_dated & (found["calm_change"] > 0.3) & (found["calm_after"] > np.log(0.15))
    sentence = "Readings jump about {:.1f} times as much as before."
    yield Finding("randomly lowered", is_erratic, sentence, (np.exp(found["calm_change"]),))


def _falls(verdict: Verdict, is_dated: np.ndarray) -> Iterator[Finding]:
    change, found = verdict.change, verdict.features
    panel, spans, unit = change.panel, change.panel.spans, _unit(change.panel)
    steady = panel.totals * np.exp(-panel.trend)
    first, last = mean(change.after(steady)[:, : spans.medium]), mean(steady[:, -spans.medium :])
    slide = 1 - ratio(last, first)
    is_slowing = is_dated & (found["whole_against_peers_slide_since"] < -0.55) & (slide > 0.25)
    sentence = (
        f"Use keeps falling: the last {spans.medium} {unit} are {{:.0%}} below "
        f"the first {spans.medium} since the start date."
    )
    yield Finding("slowing", is_slowing & (slide < 1), sentence, (slide,))
    if panel.has_shape:
        base, peak = (
            -np.expm1(median(change.since(level)) - median(change.before(level)))
            for level in (panel.levels["base"], panel.levels["peak"])
        )
        sentence = "The day's highest load fell by {:.0%}, while the always-on load stayed."
        is_peak_only = is_dated & (peak > 0.3) & (np.abs(base) < NOTABLE_FALL)
        yield Finding("heavy loads missing", is_peak_only, sentence, (peak,))
    fall, has_peers = 1 - found["reported_share"], panel.peer_count[:, -1] > 0
    is_lower = is_dated & (fall > NOTABLE_FALL) & (fall < 0.995)
    sentence = "Use since the start date is {:.0%} below what the meter's own past"
    yield Finding(
        "scaled down", is_lower & has_peers, f"{sentence} and its peers suggest.", (fall,)
    )
    yield Finding("scaled down", is_lower & ~has_peers, f"{sentence} suggests.", (fall,))
    if panel.has_shape:
        is_lower &= base > NOTABLE_FALL
        yield Finding("scaled down", is_lower, "The always-on load fell by {:.0%}.", (base,))


def _against_like_customers(
    change: Change, is_older: np.ndarray, like_kwh: np.ndarray
) -> Iterator[Finding]:
    use, unit = mean(change.since(change.panel.totals)), _unit(change.panel)
    sentence = f"The meter records {{:,.1f}} kWh a {unit[:-1]}, where like customers use {{:,.1f}}."
    yield Finding("low for its class", is_older & (use < 0.6 * like_kwh), sentence, (use, like_kwh))
    sentence = (
        "No start of a theft shows in its record, so any loss is estimated from like customers."
    )
    yield Finding(None, is_older, sentence)


def explain(
    verdict: Verdict, loss: Loss, like_kwh: np.ndarray, last_dates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each meter's likely kind of tampering, and its reasons. The first finding names the kind.

    `like_kwh` is what each meter's like customers use in a period, and `last_dates` is the date
    of each meter's last period.
    """
    panel, start, is_older = verdict.change.panel, loss.start, loss.is_older
    change, read = Change(panel, start), panel.is_seen.sum(axis=1)
    sentence = f"Only {{}} {_unit(panel)} were read, which is too few to know this meter's habits."
    findings = [
        *_meter_faults(change),
        *(_mirrored(verdict, ~is_older) if panel.has_shape else ()),
        *_at_times(change, last_dates),
        *(_shape_changes(verdict, ~is_older) if panel.has_shape else ()),
        *_falls(verdict, ~is_older),
        *_against_like_customers(change, is_older, like_kwh),
        Finding(None, read < panel.spans.trusted, sentence, (read,)),
    ]
    kinds, reasons = np.full(len(start), NO_KIND, object), np.full(len(start), "", object)
    for kind, is_shown, sentence, figures in findings:
        if kind:
            kinds[is_shown & (kinds == NO_KIND)] = kind
        rows = zip(*(figure[is_shown].tolist() for figure in figures), strict=True)
        texts = [f" {sentence.format(*row)}" for row in rows] if figures else [f" {sentence}"]
        reasons[is_shown] += np.array(texts, dtype=object)
    return kinds, np.array([text[1:] or NO_REASON for text in reasons], dtype=object)
