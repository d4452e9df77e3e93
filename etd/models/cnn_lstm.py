"""Study B's CNN-LSTM: convolutions over the weekly grid, then stacked LSTMs along the weeks."""

from typing import Any

from pydantic import PositiveInt

from etd.models.base.convolution import ConvolutionSettings, convolve_weeks
from etd.models.base.network import KerasModel


class CnnLstm(KerasModel):
    slowness = 2

    class Settings(ConvolutionSettings):
        lstm_layers: PositiveInt = 4

    def body(self, series: Any) -> Any:
        settings, steps = self.settings, convolve_weeks(self, series)
        for layer in range(1, settings.lstm_layers + 1):
            steps = self.layers.LSTM(settings.units, return_sequences=layer < settings.lstm_layers)(
                steps
            )
        memory = self.layers.Dropout(settings.dropout)(steps)
        return self.layers.Dense(settings.dense_units, activation="leaky_relu")(memory)


MODEL = CnnLstm
