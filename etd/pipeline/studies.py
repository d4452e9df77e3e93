"""The experiments that reproduce the two studies, each under both protocols."""

from typing import Any

from etd.evaluate.experiment import Experiment
from etd.models.base.entry import model_entry

STUDY_A_MODELS: dict[str, dict[str, Any]] = {
    "xgboost": {},
    "catboost": {},
    "random_forest": {},
    "svm": {"kernel": "linear"},
    "knn": {"neighbours": 5},
    "mlp": {},
    "lstm": {},
}
# The optimal values of Study B's Tables II to V.
STUDY_B_MODELS: dict[str, dict[str, Any]] = {
    "logistic_regression": {"C": 0.01, "standardize": False},
    "svm": {"C": 0.001, "kernel": "rbf", "standardize": False},
    "random_forest": {
        "n_estimators": 1200,
        "max_depth": 20,
        "min_samples_split": 15,
        "min_samples_leaf": 16,
    },
    "cnn_lstm": {},
    "wide_deep_cnn": {},
    "siamese": {},
    "siamese_squared": {"kind": "siamese", "squared_loss": True},
}
STUDY_B_GRIDS: dict[str, dict[str, list[Any]]] = {
    "svm": {"C": [0.001, 0.01, 0.1, 1, 10, 100], "kernel": ["linear", "rbf"]},
    "logistic_regression": {"C": [0.001, 0.01, 0.1, 10, 100], "penalty": ["l1", "l2"]},
    "random_forest": {
        "n_estimators": [800, 1200, 1600, 2000],
        "max_depth": [10, 15, 20, 25],
        "min_samples_split": [5, 10, 15, 20],
        "min_samples_leaf": [4, 8, 12, 16],
    },
}
SEARCH_ROWS = 3000
TEST_SHARE_OF_TRAINING_PERCENT = {60: 0.4, 70: 0.3, 80: 0.2}


def study_experiments() -> dict[str, tuple[Experiment, dict[str, Any]]]:
    """Each experiment and its models, named `<table>_<protocol>`."""
    # Study A's 321 honest days are the length of one house's file, House1's.
    study_a: dict[str, dict[str, Any]] = {
        "paper": {"interpolate": {"max_meters": 1}, "split": {"test": 0.2, "validation": 0.1}},
        "honest": {"split": {"folds": 4, "validation": 0.15}},
    }
    searched = {
        name: STUDY_B_MODELS[name] | {"search": grid, "search_rows": SEARCH_ROWS}
        for name, grid in STUDY_B_GRIDS.items()
    }
    siamese = {name: STUDY_B_MODELS[name] for name in ("siamese", "siamese_squared")}
    written: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
    for protocol in ("paper", "honest"):
        tables = {"a": ({"dataset": "precon", "attacks": {}, **study_a[protocol]}, STUDY_A_MODELS)}
        for percent in TEST_SHARE_OF_TRAINING_PERCENT:
            tables[f"b{percent}"] = _study_b(percent, "adasyn"), STUDY_B_MODELS
        for method in ("none", "undersample"):
            tables[f"b80_{method}"] = _study_b(80, method), siamese
        tables["b80_search"] = _study_b(80, "adasyn"), searched
        for table, (settings, models) in tables.items():
            written[f"{table}_{protocol}"] = settings | {"protocol": protocol}, models
    return {
        name: (
            Experiment(**settings),
            {model: model_entry(model, models[model]) for model in models},
        )
        for name, (settings, models) in written.items()
    }


def _study_b(training_percent: int, balance: str) -> dict[str, Any]:
    """Validation rows come out of the training share."""
    return {
        "dataset": "sgcc",
        "scale": "minmax",
        "split": {"test": TEST_SHARE_OF_TRAINING_PERCENT[training_percent], "validation": 0.1},
        "balance": {"method": balance},
        "evaluate": {"threshold": "f1"},
    }
