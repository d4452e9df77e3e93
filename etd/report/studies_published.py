"""The figures that the two studies print.

Study A: Shehzad et al., Comparative Study of Data Driven Approaches towards Efficient Electricity
Theft Detection in Micro Grids. Study B: Javaid, Jan and Javed, An adaptive synthesis to handle
imbalanced big data with deep siamese network for electricity theft detection in smart grids.
"""

# Table I takes "honest" as the positive class; the names here take theft.
A_CONFUSION_COLUMNS = ("true_negatives", "true_positives", "false_positives", "false_negatives")
A_CONFUSION = {
    "xgboost": (58, 379, 6, 7),
    "catboost": (54, 367, 10, 19),
    "random_forest": (57, 289, 7, 97),
    "svm": (50, 331, 14, 55),
    "knn": (63, 340, 1, 40),
    "mlp": (54, 338, 10, 48),
    "lstm": (51, 377, 13, 9),
}
# Table II, and the areas under the curves that the text gives.
A_RATE_COLUMNS = ("precision", "recall", "f1", "fpr", "roc_auc")
A_RATES = {
    "xgboost": (0.983, 0.984, 0.981, 0.015, 0.986),
    "catboost": (0.973, 0.950, 0.961, 0.026, None),
    "random_forest": (0.976, 0.748, 0.847, 0.023, None),
    "svm": (0.959, 0.857, 0.905, 0.04, None),
    "knn": (0.880, 0.997, 0.935, 0.002, None),
    "mlp": (0.971, 0.875, 0.920, 0.028, None),
    "lstm": (0.966, 0.976, 0.971, 0.033, None),
}

B_COLUMNS = ("precision", "recall", "f1", "accuracy", "map_at_100", "roc_auc")
B_BALANCING = {
    "none": (0.7524, 0.3771, 0.6467, 0.7065, 0.5952, 0.6270),
    "undersample": (0.6500, 0.6300, 0.5500, 0.6519, 0.5997, 0.6520),
    "adasyn": (0.9153, 0.9347, 0.9249, 0.9241, 0.8988, 0.9250),
}
B_BY_TRAINING_PERCENT = {
    60: {
        "logistic_regression": (0.710, 0.710, 0.680, 0.700, 0.645, 0.702),
        "svm": (0.675, 0.670, 0.680, 0.676, 0.614, 0.677),
        "random_forest": (0.700, 0.550, 0.551, 0.710, 0.687, 0.706),
        "cnn_lstm": (0.664, 0.615, 0.661, 0.836, 0.638, 0.666),
        "wide_deep_cnn": (0.640, 0.691, 0.651, 0.820, 0.669, 0.689),
        "siamese": (0.875, 0.839, 0.857, 0.839, 0.814, 0.860),
    },
    70: {
        "logistic_regression": (0.725, 0.740, 0.715, 0.720, 0.640, 0.716),
        "svm": (0.685, 0.675, 0.675, 0.680, 0.619, 0.684),
        "random_forest": (0.740, 0.730, 0.735, 0.740, 0.652, 0.735),
        "cnn_lstm": (0.629, 0.662, 0.636, 0.839, 0.641, 0.670),
        "wide_deep_cnn": (0.624, 0.720, 0.770, 0.770, 0.689, 0.718),
        "siamese": (0.840, 0.850, 0.845, 0.844, 0.819, 0.844),
    },
    80: {
        "logistic_regression": (0.730, 0.725, 0.725, 0.730, 0.668, 0.720),
        "svm": (0.680, 0.680, 0.680, 0.680, 0.628, 0.688),
        "random_forest": (0.750, 0.750, 0.750, 0.750, 0.681, 0.749),
        "cnn_lstm": (0.670, 0.690, 0.676, 0.832, 0.660, 0.730),
        "wide_deep_cnn": (0.661, 0.760, 0.685, 0.840, 0.711, 0.756),
        "siamese": (0.912, 0.923, 0.928, 0.953, 0.900, 0.934),
    },
}
B_OPTIMAL_SETTINGS: dict[str, dict[str, float | str]] = {
    "svm": {"C": 0.001, "kernel": "rbf"},
    "logistic_regression": {"C": 0.01, "penalty": "l2"},
    "random_forest": {
        "n_estimators": 1200,
        "max_depth": 20,
        "min_samples_split": 15,
        "min_samples_leaf": 16,
    },
}

STUDIED_DATA = {
    "precon": "PRECON at 30min, one sample of each half hour",
    "sgcc": "42,372 SGCC consumers over 1,034 days",
}
