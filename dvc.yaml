# Generated from etd/pipeline/rules.py at each run. Do not edit.
stages:
  check_params:
    cmd: sh workflow/python.sh workflow/scripts/check_params.py
    deps:
    - etd
    - requirements.txt
    params:
    - params.yaml:
    outs:
    - lineage/recipes:
        persist: true
  make_demo:
    foreach: ${datasets}
    do:
      cmd: sh workflow/python.sh workflow/scripts/make_demo.py dataset=${key}
      deps:
      - lineage/recipes/make_demo/${key}.json
      - data/raw
      outs:
      - data/demo/${key}:
          persist: true
      - lineage/records/make_demo/${key}:
          persist: true
  ingest_file:
    foreach: ${datasets}
    do:
      cmd: sh workflow/python.sh workflow/scripts/ingest_file.py dataset=${key}
      deps:
      - lineage/recipes/ingest_file/${key}.json
      - data/raw
      - data/demo/${key}
      outs:
      - data/parts/${key}:
          persist: true
      - lineage/records/ingest_file/${key}:
          persist: true
  join_files:
    foreach: ${datasets}
    do:
      cmd: sh workflow/python.sh workflow/scripts/join_files.py dataset=${key}
      deps:
      - lineage/recipes/join_files/${key}.json
      - data/raw
      - data/demo/${key}
      - data/parts/${key}
      outs:
      - data/readings/${key}.parquet:
          persist: true
      - reports/quality/${key}.json:
          persist: true
      - lineage/records/join_files/${key}.json:
          persist: true
  interpolate_gaps:
    foreach: ${experiments}
    do:
      cmd: sh workflow/python.sh workflow/scripts/interpolate_gaps.py root= experiment=${key}
      deps:
      - lineage/recipes/interpolate_gaps/${key}.json
      - data/readings/${item.dataset}.parquet
      outs:
      - data/interpolated/${key}.parquet:
          persist: true
      - lineage/records/interpolate_gaps/${key}.json:
          persist: true
  make_examples:
    foreach: ${experiments}
    do:
      cmd: sh workflow/python.sh workflow/scripts/make_examples.py root= experiment=${key}
      deps:
      - lineage/recipes/make_examples/${key}.json
      - data/interpolated/${key}.parquet
      outs:
      - data/examples/${key}.parquet:
          persist: true
      - lineage/records/make_examples/${key}.json:
          persist: true
  split_meters:
    foreach: ${experiments}
    do:
      cmd: sh workflow/python.sh workflow/scripts/split_meters.py root= experiment=${key}
      deps:
      - lineage/recipes/split_meters/${key}.json
      - data/examples/${key}.parquet
      outs:
      - data/splits/${key}.parquet:
          persist: true
      - lineage/records/split_meters/${key}.json:
          persist: true
  balance_classes:
    foreach: ${experiments}
    do:
      cmd: sh workflow/python.sh workflow/scripts/balance_classes.py root= experiment=${key}
      deps:
      - lineage/recipes/balance_classes/${key}.json
      - data/examples/${key}.parquet
      - data/splits/${key}.parquet
      outs:
      - data/balanced/${key}.parquet:
          persist: true
      - lineage/records/balance_classes/${key}.json:
          persist: true
  fit_model:
    matrix:
      experiment: ${experiments}
      model: ${models}
    cmd: sh workflow/python.sh workflow/scripts/fit_model.py root= experiment=${item.experiment} model=${item.model}
    deps:
    - lineage/recipes/fit_model/${item.experiment}/${item.model}.json
    - data/readings
    - data/examples/${item.experiment}.parquet
    - data/splits/${item.experiment}.parquet
    - data/balanced/${item.experiment}.parquet
    outs:
    - models/${item.experiment}/${item.model}.etd:
        persist: true
    - data/scores/${item.experiment}/${item.model}.parquet:
        persist: true
    - lineage/records/fit_model/${item.experiment}/${item.model}.json:
        persist: true
  evaluate_model:
    matrix:
      experiment: ${experiments}
      model: ${models}
    cmd: sh workflow/python.sh workflow/scripts/evaluate_model.py root= experiment=${item.experiment} model=${item.model}
    deps:
    - lineage/recipes/evaluate_model/${item.experiment}/${item.model}.json
    - data/scores/${item.experiment}/${item.model}.parquet
    metrics:
    - metrics/${item.experiment}/${item.model}.json:
        persist: true
        cache: false
    outs:
    - data/details/${item.experiment}/${item.model}.json:
        persist: true
    - lineage/records/evaluate_model/${item.experiment}/${item.model}.json:
        persist: true
    plots:
    - plots/roc/${item.experiment}/${item.model}.csv:
        persist: true
        cache: false
        x: false_alarm_rate
        y: detection_rate
    - plots/pr/${item.experiment}/${item.model}.csv:
        persist: true
        cache: false
        x: recall
        y: precision
  train_detector:
    foreach: ${inspections}
    do:
      cmd: sh workflow/python.sh workflow/scripts/train_detector.py inspection=${key}
      deps:
      - lineage/recipes/train_detector/${key}.json
      - data/outcomes
      - data/readings/${item.dataset}.parquet
      outs:
      - inspections/${key}/lookout.etd:
          persist: true
      - lineage/records/train_detector/${key}.json:
          persist: true
  score_shard:
    foreach: ${inspections}
    do:
      cmd: sh workflow/python.sh workflow/scripts/score_shard.py inspection=${key}
      deps:
      - lineage/recipes/score_shard/${key}.json
      - inspections/${key}/lookout.etd
      - data/readings/${item.dataset}.parquet
      outs:
      - inspections/${key}/shards:
          persist: true
      - lineage/records/score_shard/${key}:
          persist: true
  rank_meters:
    foreach: ${inspections}
    do:
      cmd: sh workflow/python.sh workflow/scripts/rank_meters.py inspection=${key}
      deps:
      - lineage/recipes/rank_meters/${key}.json
      - inspections/${key}/shards
      outs:
      - inspections/${key}/scores.csv:
          persist: true
      - lineage/records/rank_meters/${key}.json:
          persist: true
  plan_visits:
    foreach: ${inspections}
    do:
      cmd: sh workflow/python.sh workflow/scripts/plan_visits.py inspection=${key}
      deps:
      - lineage/recipes/plan_visits/${key}.json
      - data/outcomes
      - inspections/${key}/lookout.etd
      - data/readings/${item.dataset}.parquet
      outs:
      - inspections/${key}/visits.csv:
          persist: true
      - inspections/${key}/index.html:
          persist: true
      - inspections/${key}/set_apart.csv:
          persist: true
      - inspections/${key}/gain_by_visits.csv:
          persist: true
      - inspections/${key}/plan.json:
          persist: true
      - lineage/records/plan_visits/${key}.json:
          persist: true
  judge_outcomes:
    foreach: ${inspections}
    do:
      cmd: sh workflow/python.sh workflow/scripts/judge_outcomes.py inspection=${key}
      deps:
      - lineage/recipes/judge_outcomes/${key}.json
      - data/outcomes
      - inspections/${key}/lookout.etd
      - data/readings/${item.dataset}.parquet
      metrics:
      - inspections/${key}/metrics.json:
          persist: true
          cache: false
      outs:
      - lineage/records/judge_outcomes/${key}.json:
          persist: true
  write_report:
    cmd: sh workflow/python.sh workflow/scripts/write_report.py root=
    deps:
    - lineage/recipes/write_report.json
    - metrics
    - data/details
    - plots/roc
    - plots/pr
    - reports/quality
    - lineage/records/ingest_file
    - lineage/records/fit_model
    outs:
    - reports/report.html:
        persist: true
    - reports/leaderboard.md:
        persist: true
    - reports/comparisons.csv:
        persist: true
    - lineage/records/write_report.json:
        persist: true
