"""Study B's deep siamese network: one CNN-LSTM encoder, trained on pairs with a contrastive loss.

Each batch is encoded once and every two of its rows are a pair, so both branches are the same
weights. A row is classified by its distance to each class's mean training embedding.
"""

from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from etd.models.base.contract import Rows
from etd.models.base.convolution import ConvolutionSettings, convolve_weeks
from etd.models.base.network import KerasModel, load_keras

MARGIN = 1.0


def contrastive_loss(labels: Any, embeddings: Any) -> Any:
    """Equations 5 and 6 of Study B, with like and unlike pairs weighing half each."""
    ops = load_keras().ops
    squares = ops.sum(ops.square(embeddings[:, None] - embeddings[None]), axis=-1)
    distance = ops.sqrt(squares + 1e-9)  # the root has no gradient at zero
    labels = ops.reshape(labels, (-1, 1))
    is_unlike = ops.abs(labels - ops.transpose(labels))
    is_like = 1 - is_unlike - ops.eye(ops.shape(labels)[0])
    apart = ops.sum(is_unlike * ops.relu(MARGIN - distance)) / ops.maximum(ops.sum(is_unlike), 1)
    together = ops.sum(is_like * distance) / ops.maximum(ops.sum(is_like), 1)
    return (apart + together) / 2


class Siamese(KerasModel):
    default_threshold = 0.0
    slowness = 2

    class Settings(ConvolutionSettings):
        embedding_size: PositiveInt = 16
        # At the other networks' rate, the sigmoid embedding soon saturates and stops learning.
        learning_rate: PositiveFloat = 0.0005

    def body(self, series: Any) -> Any:
        layers = self.layers
        weekly = layers.Flatten()(convolve_weeks(self, series))
        daily = layers.LSTM(self.settings.units)(self.sequence(series))
        joined = layers.Dropout(self.settings.dropout)(layers.Concatenate()([weekly, daily]))
        return layers.Dense(self.settings.dense_units, activation="leaky_relu")(joined)

    def head(self, features: Any) -> Any:
        return self.layers.Dense(self.settings.embedding_size, activation="sigmoid")(features)

    def objective(self) -> dict[str, Any]:
        return {"loss": contrastive_loss}

    def validation_weights(self, train: Rows, validation: Rows) -> None:
        """The loss evens out the kinds of pair itself."""

    def fit(self, train: Rows, validation: Rows) -> None:
        super().fit(train, validation)
        embeddings = self.outputs(train)
        references = [embeddings[train.labels == label].mean(axis=0) for label in (0, 1)]
        self.state["references"] = np.stack(references)

    def score(self, rows: Rows) -> np.ndarray:
        offsets = self.outputs(rows) - self.state["references"][:, None]
        to_honest, to_theft = np.linalg.norm(offsets, axis=2)
        return to_honest - to_theft


MODEL = Siamese
