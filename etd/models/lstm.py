"""One LSTM layer (Hochreiter and Schmidhuber 1997)."""

from typing import Any

from etd.models.base.network import KerasModel


class Lstm(KerasModel):
    def body(self, series: Any) -> Any:
        memory = self.layers.LSTM(self.settings.units)(self.sequence(series))
        return self.layers.Dropout(self.settings.dropout)(memory)


MODEL = Lstm
