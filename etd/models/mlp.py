"""A multilayer perceptron with two hidden layers."""

from typing import Any

from etd.models.base.network import KerasModel


class Mlp(KerasModel):
    def body(self, series: Any) -> Any:
        for units in (2 * self.settings.units, self.settings.units):
            series = self.layers.Dense(units, activation="relu")(series)
            series = self.layers.Dropout(self.settings.dropout)(series)
        return series


MODEL = Mlp
