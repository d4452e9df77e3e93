"""When a meter's readings changed for good: the onset."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.episodes import Episodes
from etd.detector.features.panel import Panel
from etd.detector.features.scan import change_evidence, scan_features, scans
from etd.detector.learners.calibration import log_loss_gradient
from etd.detector.learners.network import DenseNetwork
from etd.windows import Features, as_columns, as_matrix, select

WIDTHS = (48, 16, 1)
MAX_STEPS = 10_000
SCAN_WEIGHT = 2
"""Holds the network to the plain scan, where a change is larger than any that it learnt from."""
PERIODS_EACH = 30
"""About how many periods of an episode serve as examples of where no theft began."""


def _can_start(panel: Panel) -> np.ndarray:
    return panel.is_seen & (panel.is_seen.cumsum(axis=1) > 1)


@dataclass(frozen=True)
class OnsetFinder:
    """Picks the period with the strongest evidence of a change.

    Interval data can change in many ways, some of them honest, so there a `network` learns from
    simulated thefts how to weigh them. Totals have only their level to go by, and need none.
    """

    network: DenseNetwork | None = None

    @classmethod
    def fit(cls, batches: Iterable[Episodes], seed: int) -> Self:
        rng, inputs, targets = np.random.default_rng(seed), [], []
        for episodes in batches:
            panel, length = episodes.panel, episodes.panel.kwh.shape[1]
            distance = np.abs(np.arange(length) - episodes.starts[:, None])
            closeness = 0.25**distance * (episodes.starts < length)[:, None]
            is_used = (distance <= 4) | (rng.random(distance.shape) < PERIODS_EACH / length)
            is_used &= _can_start(panel)
            inputs.append(as_matrix(select(scan_features(panel, list(scans(panel))), is_used)))
            targets.append(closeness[is_used])
        matrix, labels = np.concatenate(inputs), np.concatenate(targets)
        steps = min(MAX_STEPS, len(labels) // 20 + 600)
        return cls(
            DenseNetwork.fit(
                matrix, labels, log_loss_gradient, widths=WIDTHS, steps=steps, seed=seed, decay=0.2
            ).in_double_precision()
        )

    def find(self, panel: Panel) -> tuple[np.ndarray, Features]:
        """Each row's onset, and the evidence for it. A row with no past gets its last period."""
        scanned = list(scans(panel))
        if self.network:
            features = scan_features(panel, scanned)
            evidence = self.network(as_columns(features)).reshape(panel.totals.shape)
            evidence += SCAN_WEIGHT * features["evidence_against_best"] + features["sharpness"]
        else:
            evidence = change_evidence(scanned)
        evidence = np.where(_can_start(panel), evidence, -99)
        onset = panel.totals.shape[1] - 1 - evidence[:, ::-1].argmax(axis=1)
        strongest = evidence.max(axis=1)
        total = strongest + np.log(np.exp(evidence - strongest[:, None]).sum(axis=1))
        return onset, {"onset_evidence": strongest, "onset_total": total}

    def to_files(self) -> dict[str, bytes]:
        return {"onsets.npy": self.network.to_bytes()} if self.network else {}

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        return cls(DenseNetwork.from_bytes(files["onsets.npy"]) if "onsets.npy" in files else None)
