"""The convolution stack of Study B's two networks."""

from typing import Any

from pydantic import PositiveInt

from etd.models.base.network import KerasModel, NetworkSettings

MAX_POOLED_WEEKS = 20


class ConvolutionSettings(NetworkSettings):
    """The defaults are Study B's Table V."""

    filters: PositiveInt = 10
    convolution_layers: PositiveInt = 6
    dense_units: PositiveInt = 128


def convolve_weeks(model: KerasModel, series: Any) -> Any:
    """Features for each stretch of weeks. Pooling halves a long grid after each layer."""
    layers = model.layers
    weeks = model.grid(series)
    maps = layers.Reshape((*weeks.shape[1:], 1))(weeks)
    for _ in range(model.settings.convolution_layers):
        maps = layers.Conv2D(
            model.settings.filters,
            3,
            padding="same",
            activation="leaky_relu",
            kernel_initializer="he_normal",
        )(maps)
        if maps.shape[1] > MAX_POOLED_WEEKS:
            maps = layers.MaxPooling2D((2, 1), padding="same")(maps)
    return layers.Reshape((maps.shape[1], -1))(maps)
