"""Log odds, and weighing them against labels."""

import numpy as np


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -60, 60)))


def logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def fit_logistic(
    columns: np.ndarray, labels: np.ndarray, prior: np.ndarray, certainty: np.ndarray
) -> np.ndarray:
    """Logistic weights under a normal prior with the given means and precisions."""
    weights = prior.astype(float)
    for _ in range(100):
        fitted = sigmoid(columns @ weights)
        gradient = columns.T @ (fitted - labels) + certainty * (weights - prior)
        curvature = (columns.T * (fitted * (1 - fitted))) @ columns + np.diag(certainty)
        step = np.linalg.solve(curvature, gradient)
        # A full Newton step overshoots when the start is far out.
        weights -= step / max(1, 3 * np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return weights


def log_loss_gradient(outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For a network whose outputs are the log odds of each kind of theft against none.

    `labels` has a column for each kind, or is a single one.
    """
    odds = np.exp(outputs.clip(-60, 60))
    return odds / (1 + odds.sum(axis=1, keepdims=True)) - labels.reshape(outputs.shape)
