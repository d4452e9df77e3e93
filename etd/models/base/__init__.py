"""What the models share.

`rows` is what a model is given, and `contract` is what it must offer. `entry` checks a model's
parameters, and `registry` creates, saves and loads it. `new_data` lets a loaded model score
meters. `scikit`, `keras_setup`, `network` and `convolution` are shared by families of models.
`own_code` creates a user's own, and `objects` stores a fitted Python object without pickle.
"""
