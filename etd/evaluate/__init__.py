"""Fits the models of an experiment, and measures how well they find theft.

The prepared tables enter, and scores, metrics and curves leave. The modules work in this order:

1. `experiment` and `settings` hold the parameters.
2. `prepared` serves the tables as each fold's `Rows`.
3. `folds` fits a model on each fold, after `search` has chosen its settings, and stores its scores.
4. `ranking` and `metrics` measure the scores of one fold.
5. `intervals` gives the uncertainty, and compares two results on the same test meters.
6. `summary` gathers the metrics, baselines and curves of one model.
"""
