"""Study B's six models in plain pandas, scikit-learn and Keras: TABLE SPLITS OUT.json.

It takes etd's split and seed, and has the same layers and stopping rule, so that the results can
be compared. The SVM and the forest are exact.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from imblearn.over_sampling import ADASYN
from keras import layers, ops
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

table = pd.read_csv(sys.argv[1], index_col="CONS_NO")
flags = table.pop("FLAG")
table.columns = pd.to_datetime(table.columns)
table = table.reindex(columns=pd.date_range(table.columns.min(), table.columns.max()))
table = table.fillna((table.shift(1, axis=1) + table.shift(-1, axis=1)) / 2).fillna(0)
table = table.sub(table.min(axis=1), axis=0)
table = table.div(table.max(axis=1), axis=0).fillna(0).astype("float32")
parts = pd.read_parquet(sys.argv[2]).groupby("part")["meter_id"]
(x_test, y_test), (x_train, y_train), (x_val, y_val) = (
    (table.loc[ids].to_numpy(), flags[ids].to_numpy()) for _, ids in parts
)
x_train, y_train = ADASYN(random_state=0).fit_resample(x_train, y_train)
shuffled = np.random.default_rng(0).permutation(len(y_val))
x_val, y_val = x_val[shuffled], y_val[shuffled]
DAYS, WEEKDAY = table.shape[1], table.columns[0].weekday()
BATCH, MAX_ROWS_PER_EPOCH = 128, 20_000


def weeks(series):
    padded = layers.ZeroPadding1D((WEEKDAY, -(WEEKDAY + DAYS) % 7))(series[..., None])
    return layers.Reshape((-1, 7))(padded)


def convolutions(series):
    maps = weeks(series)[..., None]
    for _ in range(6):
        maps = layers.Conv2D(
            10, 3, padding="same", activation="leaky_relu", kernel_initializer="he_normal"
        )(maps)
        if maps.shape[1] > 20:
            maps = layers.MaxPooling2D((2, 1), padding="same")(maps)
    return layers.Reshape((maps.shape[1], -1))(maps)


def cnn_lstm(series):
    steps = convolutions(series)
    for layer in range(4):
        steps = layers.LSTM(64, return_sequences=layer < 3)(steps)
    steps = layers.Dropout(0.1)(steps)
    hidden = layers.Dense(128, activation="leaky_relu")(steps)
    return layers.Dense(1, activation="sigmoid")(hidden)


def wide_deep_cnn(series):
    wide = layers.Dense(64, activation="relu")(series)
    step = np.array([[0, 0, 0], [-1, 2, -1], [0, 0, 0]], "float32")
    filters = np.stack([step, step.T], axis=-1)[:, :, None]
    maps = ops.conv(weeks(series)[..., None], filters, padding="same")
    maps = layers.Conv2D(15, 3, padding="same", activation="tanh")(maps)
    deep = layers.Flatten()(layers.MaxPooling2D(3, padding="same")(maps))
    deep = layers.Dense(64, activation="relu")(deep)
    hidden = layers.Dropout(0.1)(layers.Concatenate()([wide, deep]))
    return layers.Dense(1, activation="sigmoid")(hidden)


def encoder(series):
    branches = [layers.Flatten()(convolutions(series)), layers.LSTM(64)(weeks(series))]
    joined = layers.Dropout(0.1)(layers.Concatenate()(branches))
    hidden = layers.Dense(128, activation="leaky_relu")(joined)
    return layers.Dense(16, activation="sigmoid")(hidden)


def contrastive(labels, points):
    """Over every two rows of a batch."""
    distance = ops.sqrt(ops.sum(ops.square(points[:, None] - points[None]), axis=-1) + 1e-9)
    unlike = ops.abs(ops.reshape(labels, (-1, 1)) - ops.reshape(labels, (1, -1)))
    like = 1 - unlike - ops.eye(ops.shape(labels)[0])
    return sum(
        ops.sum(pairs * cost) / ops.maximum(ops.sum(pairs), 1) / 2
        for pairs, cost in ((unlike, ops.relu(1 - distance)), (like, distance))
    )


def fitted(body, loss, learning_rate, validation_weights=None):
    keras.utils.set_random_seed(0)
    series, mean, spread = keras.Input((DAYS,)), x_train.mean(), x_train.std()
    model = keras.Model(series, body(layers.Rescaling(1 / spread, -mean / spread)(series)))
    model.compile(keras.optimizers.Adam(learning_rate), loss)
    rows = tf.data.Dataset.from_tensor_slices((x_train, y_train.astype("float32")))
    model.fit(
        rows.shuffle(len(y_train), seed=0).repeat().batch(BATCH),
        steps_per_epoch=-(-min(len(y_train), MAX_ROWS_PER_EPOCH) // BATCH),
        epochs=30,
        validation_data=(x_val, y_val, validation_weights),
        validation_batch_size=512,
        callbacks=[keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True)],
        verbose=0,
    )
    return lambda x: model.predict(x, batch_size=512, verbose=0)


def network_scores(body):
    weights = (np.bincount(y_train) / len(y_train) / (np.bincount(y_val) / len(y_val)))[y_val]
    return fitted(body, "binary_crossentropy", 0.002, weights)(x_test)[:, 0]


def siamese_scores():
    known, unknown = map(fitted(encoder, contrastive, 0.0005), (x_train, x_test))
    honest, theft = (
        np.square(unknown - known[y_train == y].mean(axis=0)).sum(axis=1) for y in (0, 1)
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
