"""The wide and deep CNN of Zheng et al. 2018."""

from typing import Any

import numpy as np
from pydantic import PositiveInt

from etd.models.base.keras_setup import load_keras
from etd.models.base.network import KerasModel, NetworkSettings

# Twice each reading less its two neighbours: across days, and across weeks.
ACROSS_DAYS = np.array([[0, 0, 0], [-1, 2, -1], [0, 0, 0]])
DIFFERENCE_FILTERS = np.stack([ACROSS_DAYS, ACROSS_DAYS.T], axis=-1)[:, :, None, :]


class WideDeepCnn(KerasModel):
    class Settings(NetworkSettings):
        filters: PositiveInt = 15

    def body(self, series: Any) -> Any:
        layers, settings = self.layers, self.settings
        wide = layers.Dense(settings.units, activation="relu")(series)
        weeks = self.grid(series)
        differences = layers.Conv2D(
            2,
            3,
            padding="same",
            use_bias=False,
            trainable=False,
            kernel_initializer=load_keras().initializers.Constant(DIFFERENCE_FILTERS),
        )(layers.Reshape((*weeks.shape[1:], 1))(weeks))
        maps = layers.Conv2D(settings.filters, 3, padding="same", activation="tanh")(differences)
        pooled = layers.Flatten()(layers.MaxPooling2D(3, padding="same")(maps))
        deep = layers.Dense(settings.units, activation="relu")(pooled)
        return layers.Dropout(settings.dropout)(layers.Concatenate()([wide, deep]))


MODEL = WideDeepCnn
