"""Changes to real readings, for training and testing detectors.

One meter's true readings enter, as periods by slots in kWh with NaN for gaps. What the meter
would have reported leaves, in the same shape.

- `catalogue` lists every kind of tampering, with how often training draws it.
- `attacks` holds the papers' attacks, and `frauds` holds what crews find in the field.
- `schedules` says when a fraud is switched on.
- `honest_changes` holds what lowers the readings of a customer who steals nothing.
- `variations` makes further plausible customers out of a few real ones.
"""
