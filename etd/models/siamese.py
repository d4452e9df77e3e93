"""Study B's deep siamese network: one CNN-LSTM encoder, trained on pairs with a contrastive loss.

Each batch is encoded once and every two of its rows are a pair, so both branches are the same
weights. A row is classified by its squared distance to each class's mean training embedding.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from etd.models.base.convolution import ConvolutionSettings, convolve_weeks
from etd.models.base.keras_setup import load_keras
from etd.models.base.network import KerasModel
from etd.models.base.rows import Rows

MARGIN = 1.0


def contrastive_loss(labels: Any, embeddings: Any, is_squared: bool = False) -> Any:
    """Equations 5 and 6 of Study B, with like and unlike pairs weighing half each.

    If `is_squared`, both terms are squared, as in the usual form of this loss.
    """
    ops = load_keras().ops
    squares = ops.sum(ops.square(embeddings[:, None] - embeddings[None]), axis=-1)
    distance = ops.sqrt(squares + 1e-9)  # the root has no gradient at zero
    labels = ops.reshape(labels, (-1, 1))
    is_unlike = ops.abs(labels - ops.transpose(labels))
    is_like = 1 - is_unlike - ops.eye(ops.shape(labels)[0])
    too_near, too_far = ops.relu(MARGIN - distance), distance
    if is_squared:
        too_near, too_far = ops.square(too_near), squares
    apart = ops.sum(is_unlike * too_near) / ops.maximum(ops.sum(is_unlike), 1)
    together = ops.sum(is_like * too_far) / ops.maximum(ops.sum(is_like), 1)
    return (apart + together) / 2


class Siamese(KerasModel):
    slowness = 2

    class Settings(ConvolutionSettings):
        embedding_size: PositiveInt = 16
        # At the other networks' rate, the sigmoid embedding soon saturates and stops learning.
        learning_rate: PositiveFloat = 0.0005
        squared_loss: bool = False

    @property
    def default_threshold(self) -> float:
        return 0.0

    def body(self, series: Any) -> Any:
        layers = self.layers
        weekly = layers.Flatten()(convolve_weeks(self, series))
        daily = layers.LSTM(self.settings.units)(self.sequence(series))
        joined = layers.Dropout(self.settings.dropout)(layers.Concatenate()([weekly, daily]))
        return layers.Dense(self.settings.dense_units, activation="leaky_relu")(joined)

    def head(self, features: Any) -> Any:
        return self.layers.Dense(self.settings.embedding_size, activation="sigmoid")(features)

    def objective(self) -> dict[str, Any]:
        return {"loss": partial(contrastive_loss, is_squared=self.settings.squared_loss)}

    def validation_weights(self, train: Rows, validation: Rows) -> None:
        """The loss evens out the kinds of pair itself."""

    def fit(self, train: Rows, validation: Rows) -> None:
        self.used_balancing = train.weights is None  # a loss over pairs cannot weigh single rows
        super().fit(replace(train, weights=None), validation)
        embeddings = self.outputs(train)
        references = [embeddings[train.labels == label].mean(axis=0) for label in (0, 1)]
        self.state["references"] = np.stack(references)

    def score(self, rows: Rows) -> np.ndarray:
        offsets = self.outputs(rows) - self.state["references"][:, None]
        # The difference of plain distances would be constant beyond either mean.
        to_honest, to_theft = np.square(offsets).sum(axis=2)
        return to_honest - to_theft


MODEL = Siamese
