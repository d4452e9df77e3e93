# Every key is described in docs/parameters.md.
seed: 0
threads: 1  # for each fit; Snakemake runs fits side by side

# Used only while data/raw/ holds no file.
demo: {houses: 16, house_days: 70, consumers: 1500, consumer_days: 84, town_meters: 400}

# Each reads data/raw/<name>/, with any option of `etd ingest`.
datasets:
  precon:
    interval: null  # the files' own, or 30min where they are finer than 5min
  sgcc:
    interval: null
  town:  # a utility's own exports, to plan visits from
    interval: null

experiments:
  precon:  # no theft in the data, so days are attacked
    dataset: precon
    protocol: honest
    interpolate: {max_gap: 1}
    attacks: {share: 0.125, warm_up_days: 28}
    scale: none
    split: {test: 0.25, validation: 0.2, folds: 1, repeats: 1}
    balance: {method: adasyn}
    evaluate: {false_alarm_rate: 0.015}
  sgcc:  # thieves labelled by the utility
    dataset: sgcc
    protocol: honest
    interpolate: {max_gap: 1}
    attacks: null
    scale: minmax
    split: {test: 0.25, validation: 0.2, folds: 1, repeats: 1}
    balance: {method: adasyn}
    evaluate: {false_alarm_rate: 0.015}

# Each is fitted in every experiment that does not list its own `models`.
models:
  lookout: {}
  xgboost: {n_estimators: 300, max_depth: 6, learning_rate: 0.1}
  catboost: {iterations: 300, depth: 6, learning_rate: 0.1}
  random_forest: {n_estimators: 100, max_depth: 20}
  svm: {kernel: rbf, C: 1.0}
  knn: {neighbours: 25}
  logistic_regression: {C: 1.0}
  mlp: {epochs: 30}
  lstm: {epochs: 30}
  cnn_lstm: {epochs: 30}
  wide_deep_cnn: {epochs: 30}
  siamese: {epochs: 30}

# Each trains the default detector on a dataset, scores every meter and plans visits.
inspections:
  homes:
    dataset: town
    shards: 1
    plan: {visits: 20, tariff: 0.25, visit_cost: 30}
