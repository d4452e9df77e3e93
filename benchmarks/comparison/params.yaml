# Every model under the harder tests. docs/results.md says what these experiments show.
seed: 0

datasets:
  precon: {}
  sgsc: {interval: 1h}
  sgcc: {}
  idb: {}
  steg:
    where: counter_type=ELEC
    value_column: [consommation_level_1, consommation_level_2, consommation_level_3, consommation_level_4]
    unit: kWh
    months_column: months_number
    repeats: sum

experiments:
  homes: &homes
    dataset: precon
    attacks: {}
    split: {test: 0.25}
    balance: {method: undersample}
  homes_forward:
    <<: *homes
    split: {test: 0.25, test_from: "2019-01-01"}
  homes_elsewhere:
    <<: *homes
    test_dataset: sgsc
  homes_unseen:
    <<: *homes
    attacks: {test_kinds: [cap, subtract, on_off, peak_scale]}
  homes_hidden:
    <<: *homes
    split: {test: 0.25, hidden_theft: 0.25}

  sgcc: &labelled
    dataset: sgcc
    scale: minmax
    split: {test: 0.25}
    balance: {method: none}
  sgcc_hidden: &sgcc_hidden
    <<: *labelled
    split: {test: 0.25, hidden_theft: 0.5}
  idb_mixed: &idb_mixed
    <<: *labelled
    dataset: idb
    split: {test: 0.25, ignore_dates: true}
  idb_forward: &idb_forward
    <<: *labelled
    dataset: idb
    split: {test_from: "2018-01-01"}
  steg: &steg
    <<: *labelled
    dataset: steg
    interpolate: {max_meters: 12000, max_readings: 180}

  # Min-max scaling hides how much a meter uses, which trees can learn from.
  sgcc_unscaled: {<<: *labelled, scale: none, models: [xgboost]}
  sgcc_hidden_unscaled: {<<: *sgcc_hidden, scale: none, models: [xgboost]}
  idb_mixed_unscaled: {<<: *idb_mixed, scale: none, models: [xgboost]}
  idb_forward_unscaled: {<<: *idb_forward, scale: none, models: [xgboost]}
  steg_unscaled: {<<: *steg, scale: none, models: [xgboost]}

  sgcc_balanced:
    <<: *labelled
    models: [xgboost, logistic_regression, mlp]
    grid: {balance.method: [adasyn, undersample, weights]}

# The defaults, but for a quarter of the rows in each epoch of a network.
models:
  lookout: {}
  xgboost: {}
  catboost: {}
  random_forest: {}
  svm: {}
  knn: {}
  logistic_regression: {}
  mlp: &network {max_rows_per_epoch: 5000}
  lstm: *network
  cnn_lstm: *network
  wide_deep_cnn: *network
  siamese: *network

inspections: {}
