"""What a meter's readings show, in words that a crew can check."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from etd.detector.features.change import Change
from etd.windows import Features, mean

FLAT = np.log(0.021)
"""The roughness of daily or monthly totals that differ by under 0.1%."""
NO_KIND = "unclear"
NO_REASON = "No lasting change stands out in the readings."


class Sign(NamedTuple):
    """Something to say of the meters where it `is_shown`, and the tampering that it suggests."""

    kind: str | None
    is_shown: np.ndarray
    sentence: str
    figure: np.ndarray


def _signs_in_readings(change: Change) -> Iterator[Sign]:
    """The most telling first: the first sign that a meter shows names its kind."""
    panel, found = change.panel, change.features
    latest = {
        name: mean(values[:, -panel.spans.short :]) for name, values in panel.textures.items()
    }
    zeros, copies = found["zeros_after"], latest["replayed"]
    is_stopped = latest["zeros"] > 0.97
    is_flat = found["at_peak_after"] > 0.9 if panel.has_shape else found["roughness_after"] < FLAT
    has_zeros, has_more_zeros = ~is_stopped & (zeros > 0.1), found["zeros_change"] > 0.08
    of_zeros = "{:.0%} of the readings since the start date are zero."
    yield Sign(
        "stopped", is_stopped, "The latest readings are zero: the meter may have failed.", zeros
    )
    yield Sign("flattened", is_flat & ~is_stopped & (zeros < 0.5), "Readings hardly vary.", zeros)
    sentence = "{:.0%} of the latest readings are exact copies of earlier ones."
    yield Sign("replayed", (copies > 0.8) & ~is_flat, sentence, copies)
    yield Sign("bypassed at times", has_zeros & has_more_zeros, of_zeros, zeros)
    if panel.has_shape:
        yield from _signs_in_shape(found)
    drop, has_peers = 1 - found["reported_share"], panel.peer_count[:, -1] > 0
    sentence = "Use is {:.0%} below what the meter's own past"
    yield Sign("scaled down", (drop > 0.15) & has_peers, sentence + " and its peers suggest.", drop)
    yield Sign("scaled down", (drop > 0.15) & ~has_peers, sentence + " suggests.", drop)
    if panel.has_shape:
        fall = -np.expm1(found["base_change"])
        yield Sign("scaled down", fall > 0.15, "The always-on load fell by {:.0%}.", fall)
    yield Sign("bypassed at times", has_zeros & ~has_more_zeros, of_zeros, zeros)


def _signs_in_shape(found: Features) -> Iterator[Sign]:
    at_peak, seam, mirrored = (
        found["at_peak_after"],
        found["seam_after"],
        found["likeness_if_reversed"],
    )
    sentence = "{:.0%} of the readings sit at the day's highest value."
    yield Sign(
        "capped",
        (at_peak > 0.15) & (at_peak <= 0.9) & (found["zeros_after"] < 0.5),
        sentence,
        at_peak,
    )
    is_mirrored = (mirrored > 0.15) & (mirrored + found["likeness"] > 0.5)
    sentence = "The daily pattern is the mirror image of the earlier one."
    yield Sign("shifted in time", is_mirrored, sentence, mirrored)
    sentence = "Days join up at midnight only when they are read backwards."
    yield Sign("shifted in time", (seam > 0.5) & (found["periods_since"] >= 7), sentence, seam)
    is_erratic = (found["calm_change"] > 0.3) & (found["calm_after"] > np.log(0.15))
    sentence = "Readings jump about {:.1f} times as much as before."
    yield Sign("randomly lowered", is_erratic, sentence, np.exp(found["calm_change"]))


def explain(change: Change) -> tuple[np.ndarray, np.ndarray]:
    """Each meter's likely kind of tampering, and its reasons."""
    kinds = np.full(len(change.onset), NO_KIND, dtype=object)
    reasons = np.full(len(change.onset), "", dtype=object)
    for sign in _signs_in_readings(change):
        if sign.kind:
            kinds[sign.is_shown & (kinds == NO_KIND)] = sign.kind
        sentences = [
            f" {sign.sentence.format(figure)}" for figure in sign.figure[sign.is_shown].tolist()
        ]
        reasons[sign.is_shown] += np.array(sentences, dtype=object)
    return kinds, np.array([text[1:] or NO_REASON for text in reasons], dtype=object)
