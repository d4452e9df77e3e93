"""Study B's six models in plain pandas, scikit-learn and Keras: TABLE SPLITS OUT.json.

It takes etd's split, so that both are judged on the same consumers.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import pandas as pd
from imblearn.over_sampling import ADASYN
from keras import layers, ops
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

keras.utils.set_random_seed(0)
table = pd.read_csv(sys.argv[1], index_col="CONS_NO")
flags = table.pop("FLAG")
table.columns = pd.to_datetime(table.columns)
table = table.reindex(columns=pd.date_range(table.columns.min(), table.columns.max()))
table = table.fillna((table.shift(1, axis=1) + table.shift(-1, axis=1)) / 2).fillna(0)
table = table.sub(table.min(axis=1), axis=0)
table = table.div(table.max(axis=1), axis=0).fillna(0).astype("float32")
members = pd.read_parquet(sys.argv[2]).groupby("part")["meter_id"]
(x_test, y_test), (x_train, y_train), (x_val, y_val) = (
    (table.loc[ids].to_numpy(), flags[ids].to_numpy()) for _, ids in members
)
x_train, y_train = ADASYN(random_state=0).fit_resample(x_train, y_train)
DAYS, WEEKDAY = table.shape[1], table.columns[0].weekday()


def weeks(series):
    padded = layers.ZeroPadding1D((WEEKDAY, -(WEEKDAY + DAYS) % 7))(series[..., None])
    return layers.Reshape((-1, 7, 1))(padded)


def convolutions(series):
    maps = weeks(series)
    for _ in range(6):
        maps = layers.Conv2D(10, 3, padding="same", activation="leaky_relu")(maps)
    maps = layers.MaxPooling2D()(maps)
    return layers.Reshape((maps.shape[1], -1))(maps)


def cnn_lstm(series):
    steps = convolutions(series)
    for layer in range(4):
        steps = layers.LSTM(64, return_sequences=layer < 3)(steps)
    return layers.Dense(128, activation="leaky_relu")(layers.Dropout(0.1)(steps))


def wide_deep_cnn(series):
    maps = layers.MaxPooling2D(3)(
        layers.Conv2D(15, 3, padding="same", activation="tanh")(weeks(series))
    )
    branches = [layers.Dense(64, activation="relu")(x) for x in (series, layers.Flatten()(maps))]
    return layers.Dropout(0.1)(layers.Concatenate()(branches))


def fit(model, loss, train, validation):
    model.compile(keras.optimizers.Adam(0.002), loss)
    stop = keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True)
    model.fit(
        *train, batch_size=128, epochs=30, validation_data=validation, callbacks=[stop], verbose=0
    )


def network_scores(body):
    series = keras.Input((DAYS,))
    model = keras.Model(series, layers.Dense(1, activation="sigmoid")(body(series)))
    weights = 0.5 / (np.bincount(y_val) / len(y_val))[y_val]
    fit(model, "binary_crossentropy", (x_train, y_train), (x_val, y_val, weights))
    return model.predict(x_test, batch_size=512, verbose=0)[:, 0]


def pairs(x, y):
    """Half as many pairs as rows, so that an epoch encodes as many rows as the other networks'."""
    rng = np.random.default_rng(0)
    chance = 0.5 / np.bincount(y)[y]
    left, right = rng.choice(len(y), (2, len(y) // 2), p=chance)
    return [x[left], x[right]], (y[left] != y[right]).astype("float32")


def siamese_scores():
    series, left, right = (keras.Input((DAYS,)) for _ in range(3))
    joined = layers.Concatenate()(
        [layers.Flatten()(convolutions(series)), layers.LSTM(64)(series[..., None])]
    )
    hidden = layers.Dense(128, activation="leaky_relu")(layers.Dropout(0.1)(joined))
    encoder = keras.Model(series, layers.Dense(16, activation="sigmoid")(hidden))
    distance = ops.sqrt(ops.sum(ops.square(encoder(left) - encoder(right)), axis=1) + 1e-9)
    fit(
        keras.Model([left, right], distance),
        lambda unlike, apart: unlike * ops.relu(1 - apart) + (1 - unlike) * apart,
        pairs(x_train, y_train),
        pairs(x_val, y_val),
    )
    known, unknown = (encoder.predict(x, batch_size=512, verbose=0) for x in (x_train, x_test))
    honest, theft = (
        np.linalg.norm(unknown - known[y_train == y].mean(axis=0), axis=1) for y in (0, 1)
    )
    return honest - theft


forest = RandomForestClassifier(
    1200, max_depth=20, min_samples_split=15, min_samples_leaf=16, n_jobs=-1, random_state=0
)
scores = {
    "logistic_regression": LogisticRegression(C=0.01, max_iter=1000)
    .fit(x_train, y_train)
    .decision_function(x_test),
    "svm": SVC(C=0.001).fit(x_train, y_train).decision_function(x_test),
    "random_forest": forest.fit(x_train, y_train).predict_proba(x_test)[:, 1],
    "cnn_lstm": network_scores(cnn_lstm),
    "wide_deep_cnn": network_scores(wide_deep_cnn),
    "siamese": siamese_scores(),
}
Path(sys.argv[3]).write_text(
    json.dumps({name: roc_auc_score(y_test, score) for name, score in scores.items()})
)
