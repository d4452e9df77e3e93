"""Turns the readings of an experiment into the rows that its models learn from and are tested on.

`Meters` enter, and a `StepTable` leaves each step. The steps work in this order:

1. `interpolate` cuts each meter at its inspection, and then fills short gaps.
2. `make_examples` makes a row for each labelled meter (`examples`), or for each day and each
   attacked copy of it (`attacked_days`). `scale` then scales each row.
3. `split` assigns the examples to training, validation and test, once for each fold.
4. `balance` evens out the two classes among the training rows.

`draws` gives the random numbers that two experiments must share, and `settings` and
`attack_settings` hold the steps' parameters.
"""
