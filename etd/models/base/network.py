"""Training, early stopping and storage for the Keras models."""

import io
from abc import abstractmethod
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from etd.models.base.contract import Model
from etd.models.base.keras_setup import keras_device, load_keras
from etd.models.base.rows import Rows
from etd.progress import progress
from etd.settings import Frozen

WEIGHTS_FILE = "arrays.npz"
WEEK = 7
SLOTS_PER_GRID_ROW = 6
MAX_RECURRENT_STEPS = 48
SCORING_BATCH = 512


class NetworkSettings(Frozen):
    units: PositiveInt = 64
    dropout: float = Field(0.1, ge=0, lt=1)
    learning_rate: PositiveFloat = 0.002
    batch_size: int = Field(128, ge=2)
    epochs: PositiveInt = 30
    patience: PositiveInt = 5
    max_rows_per_epoch: PositiveInt = 20_000


class KerasModel(Model):
    """A subclass supplies `body`; the default head is one sigmoid unit."""

    Settings: type[NetworkSettings] = NetworkSettings  # type: ignore[misc]
    libraries = ("tensorflow", "keras")
    uses_gpu = True
    slowness = 1

    @abstractmethod
    def body(self, series: Any) -> Any:
        """A batch of standardised series to a batch of feature vectors."""

    def head(self, features: Any) -> Any:
        return self.layers.Dense(1, activation="sigmoid")(features)

    def objective(self) -> dict[str, Any]:
        return {"loss": "binary_crossentropy", "weighted_metrics": ["accuracy"]}

    @property
    def layers(self) -> Any:
        return load_keras().layers

    def grid(self, series: Any) -> Any:
        """Weeks by weekdays, Monday first; a series that is not of days is folded by six."""
        weekday = int(self.state["first_weekday"])
        width, lead = (SLOTS_PER_GRID_ROW, 0) if weekday < 0 else (WEEK, weekday)
        padding = (lead, -(lead + series.shape[1]) % width)
        padded = self.layers.ZeroPadding1D(padding)(self.layers.Reshape((-1, 1))(series))
        return self.layers.Reshape((-1, width))(padded)

    def sequence(self, series: Any) -> Any:
        """A reading a step or, where that is too slow and too long to remember, a week a step."""
        if series.shape[1] > MAX_RECURRENT_STEPS:
            return self.grid(series)
        return self.layers.Reshape((-1, 1))(series)

    def build(self) -> None:
        keras = load_keras()
        keras.backend.clear_session(free_memory=False)  # one process may run many fits
        keras.utils.set_random_seed(self.seed)
        series = keras.Input((int(self.state["length"]),))
        mean, spread = float(self.state["mean"]), float(self.state["spread"])
        standard = self.layers.Rescaling(1 / spread, -mean / spread)(series)
        self.network = keras.Model(series, self.head(self.body(standard)))

    def fit(self, train: Rows, validation: Rows) -> None:
        keras, settings = load_keras(), self.settings
        self.state: dict[str, Any] = {
            "length": train.values.shape[1],
            "first_weekday": -1 if train.first_weekday is None else train.first_weekday,
            "mean": train.values.mean(),
            "spread": train.values.std() or 1.0,
        }
        self.build()
        self.device = keras_device()
        optimizer = keras.optimizers.Adam(settings.learning_rate)
        self.network.compile(optimizer, **self.objective())
        rng = np.random.default_rng(self.seed)
        held_out = validation.take(rng.permutation(len(validation))[: settings.max_rows_per_epoch])
        rows_per_epoch = min(len(train), settings.max_rows_per_epoch)
        with progress(type(self).__name__, " epochs", settings.epochs) as epochs:
            history = self.network.fit(
                self._batches(train),
                steps_per_epoch=-(-rows_per_epoch // settings.batch_size),
                epochs=settings.epochs,
                validation_data=(
                    held_out.values,
                    held_out.labels,
                    self.validation_weights(train, held_out),
                ),
                validation_batch_size=SCORING_BATCH,
                callbacks=[
                    keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: epochs.update()),
                    keras.callbacks.EarlyStopping(
                        patience=settings.patience, restore_best_weights=True
                    ),
                ],
                shuffle=False,
                verbose=0,
            )
        self.learning_curves = history.history

    def validation_weights(self, train: Rows, validation: Rows) -> np.ndarray | None:
        """Weights that give validation the training rows' mix of classes, so the losses compare."""
        wanted = np.bincount(train.labels, train.weights, minlength=2) / len(train)
        found = np.bincount(validation.labels, minlength=2) / len(validation)
        return wanted[validation.labels] / found[validation.labels]

    def _batches(self, train: Rows) -> Any:
        import tensorflow as tf

        given = (train.values, train.labels, train.weights)
        arrays = [tf.constant(array, tf.float32) for array in given if array is not None]
        positions = tf.data.Dataset.range(len(train))
        shuffled = positions.shuffle(len(train), seed=self.seed).repeat()
        return shuffled.batch(self.settings.batch_size, drop_remainder=True).map(
            lambda batch: tuple(tf.gather(array, batch) for array in arrays)
        )

    def outputs(self, rows: Rows) -> np.ndarray:
        return self.network.predict(rows.values, batch_size=SCORING_BATCH, verbose=0)

    def score(self, rows: Rows) -> np.ndarray:
        return self.outputs(rows)[:, 0]

    def to_files(self) -> dict[str, bytes]:
        buffer = io.BytesIO()
        np.savez(buffer, *self.network.get_weights(), **self.state)
        return {WEIGHTS_FILE: buffer.getvalue()}

    def restore(self, files: dict[str, bytes]) -> None:
        self.state = dict(np.load(io.BytesIO(files[WEIGHTS_FILE]), allow_pickle=False))
        self.build()
        count = len(self.network.weights)
        self.network.set_weights([self.state.pop(f"arr_{index}") for index in range(count)])
