"""The models that experiments compare. Each module here is one, and exports it as `MODEL`.

`Rows` enter a model, and a score for each row leaves it. What the models share is in `base`.
"""
