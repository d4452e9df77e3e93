"""What a meter's readings show, in words that a crew can check."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from etd.features.attributes import as_text
from etd.features.change import Change
from etd.features.windows import Features, mean

NOTABLE_RISK = 1.5
NO_KIND = "unclear"
NO_REASON = "No lasting change stands out in the readings."


class Sign(NamedTuple):
    """Something to say of the meters where it `is_shown`, and the tampering that it suggests."""

    is_shown: np.ndarray
    sentence: str
    figure: np.ndarray
    kind: str | None = None


def _signs_in_readings(change: Change) -> Iterator[Sign]:
    """The most telling first: the first sign that a meter shows names its kind."""
    panel, found = change.panel, change.features
    zeros = mean(panel.textures["zeros"][:, -panel.spans.short :])
    yield Sign(
        zeros > 0.97, "The latest readings are zero: the meter may have failed.", zeros, "stopped"
    )
    replayed = mean(panel.textures["replayed"][:, -panel.spans.short :])
    is_flat = found["roughness_after"] < np.log(0.021)
    if panel.has_shape:
        is_flat = found["at_peak_after"] > 0.9
    yield Sign(is_flat & (zeros <= 0.97), "Readings hardly vary.", zeros, "flattened")
    yield Sign(
        (replayed > 0.8) & ~is_flat,
        "{:.0%} of the latest readings are exact copies of earlier ones.",
        replayed,
        "replayed",
    )
    has_zeros = (zeros <= 0.97) & (found["zeros_after"] > 0.1)
    yield Sign(
        has_zeros,
        "{:.0%} of the readings since the start date are zero.",
        found["zeros_after"],
        "bypassed at times",
    )
    if panel.has_shape:
        yield from _signs_in_shape(found)
    drop = 1 - found["reported_share"]
    has_peers = panel.peer_count[:, -1] > 0
    sentence = "Use is {:.0%} below what the meter's own past"
    yield Sign((drop > 0.15) & has_peers, sentence + " and its peers suggest.", drop, "scaled down")
    yield Sign((drop > 0.15) & ~has_peers, sentence + " suggests.", drop, "scaled down")
    if panel.has_shape:
        fall = -np.expm1(found["base_change"])
        yield Sign(fall > 0.15, "The always-on load fell by {:.0%}.", fall, "scaled down")


def _signs_in_shape(found: Features) -> Iterator[Sign]:
    at_peak = found["at_peak_after"]
    is_capped = (at_peak > 0.15) & (at_peak <= 0.9)
    yield Sign(
        is_capped, "{:.0%} of the readings sit at the day's highest value.", at_peak, "capped"
    )
    mirrored = found["likeness_if_reversed"]
    is_mirrored = (mirrored > 0.15) & (mirrored + found["likeness"] > 0.6)
    yield Sign(
        is_mirrored,
        "The daily pattern is the mirror image of the earlier one.",
        mirrored,
        "shifted in time",
    )
    is_erratic = (found["calm_change"] > 0.4) & (found["calm_after"] > np.log(0.15))
    yield Sign(
        is_erratic,
        "Readings jump about {:.1f} times as much as before.",
        np.exp(found["calm_change"]),
        "randomly lowered",
    )


def _signs_in_attributes(features: Features, attributes: pd.DataFrame) -> Iterator[Sign]:
    blank_risk = np.zeros(len(attributes))
    for column in attributes:
        if (log_risk := features.get(f"risk_{column}")) is not None:
            risk, is_blank = np.exp(log_risk), (as_text(attributes[column]) == "").to_numpy()
            name = column.replace("{", "{{").replace("}", "}}")
            sentence = f"Inspections found theft {{:.1f}} times as often with the same {name}."
            yield Sign((risk > NOTABLE_RISK) & ~is_blank, sentence, risk)
            blank_risk = np.maximum(blank_risk, risk * is_blank)
    sentence = "Inspections found theft {:.1f} times as often where customer details are blank."
    yield Sign(blank_risk > NOTABLE_RISK, sentence, blank_risk)


def _signs_in_record(features: Features) -> Iterator[Sign]:
    yield Sign(features["gaps"] > 0.2, "{:.0%} of the readings are missing.", features["gaps"])
    standing, variation = features["standing_mean"], features["variation"]
    yield Sign(
        standing > 0.85, "Over the whole record, use is above that of {:.0%} of meters.", standing
    )
    yield Sign(
        standing < 0.15,
        "Over the whole record, use is below that of {:.0%} of meters.",
        1 - standing,
    )
    yield Sign(variation > 0.6, "Use varies by {:.0%} of its mean.", variation)


def explain(
    change: Change, label_features: Features | None, attributes: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Each meter's likely kind of tampering, and its reasons."""
    kinds = np.full(len(change.onset), NO_KIND, dtype=object)
    reasons = np.full(len(change.onset), "", dtype=object)
    signs = list(_signs_in_readings(change))
    if label_features:
        signs += [
            *_signs_in_attributes(label_features, attributes),
            *_signs_in_record(label_features),
        ]
    for sign in signs:
        if sign.kind:
            kinds[sign.is_shown & (kinds == NO_KIND)] = sign.kind
        sentences = [
            f" {sign.sentence.format(figure)}" for figure in sign.figure[sign.is_shown].tolist()
        ]
        reasons[sign.is_shown] += np.array(sentences, dtype=object)
    return kinds, np.array([text[1:] or NO_REASON for text in reasons], dtype=object)
