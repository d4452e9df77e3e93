"""What `etd train`, `etd score` and `etd plan` do, for each entry under `inspections`."""


rule train_detector:
    """Train the default detector on a dataset and on the crews' findings so far."""
    input:
        readings=each(rules.join_files.output.readings, its_datasets),
        outcomes=outcomes,
    output:
        model="inspections/{inspection}/lookout.etd",
    params:
        seed=PARAMS.seed,
        **ORIGIN,
    log:
        "logs/train_detector/{inspection}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/train_detector.py")


rule count_peers:
    """Count what all the meters did on each date, so that each shard reads only its own."""
    input:
        model=rules.train_detector.output.model,
        readings=each(rules.join_files.output.readings, its_datasets),
    output:
        peers="inspections/{inspection}/peers.parquet",
    params:
        **ORIGIN,
    log:
        "logs/count_peers/{inspection}.log",
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/count_peers.py")


rule score_shard:
    """Score one share of the meters."""
    input:
        model=rules.train_detector.output.model,
        readings=each(rules.join_files.output.readings, its_datasets),
        peers=rules.count_peers.output.peers,
        outcomes=outcomes,
    output:
        scores="inspections/{inspection}/shards/{shard}.parquet",
    params:
        shards=lambda wildcards: len(its_shards(wildcards)),
        **ORIGIN,
    log:
        "logs/score_shard/{inspection}/{shard}.log",
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/score_shard.py")


rule rank_meters:
    """Join the shards into one ranked table."""
    input:
        shards=each(rules.score_shard.output.scores, its_shards),
    output:
        scores="inspections/{inspection}/scores.csv",
    params:
        **ORIGIN,
    log:
        "logs/rank_meters/{inspection}.log",
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/rank_meters.py")


rule plan_visits:
    """Plan the visits. The list to fill in is a copy, which is unpacked into inspections/."""
    input:
        model=rules.train_detector.output.model,
        readings=each(rules.join_files.output.readings, its_datasets),
        shards=each(rules.score_shard.output.scores, its_shards),
        outcomes=outcomes,
    output:
        plan="data/plans/{inspection}.zip",
    params:
        plan=plan_settings,
        **ORIGIN,
    log:
        "logs/plan_visits/{inspection}.log",
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/plan_visits.py")


rule judge_outcomes:
    """Measure the detector against what the crews found."""
    input:
        model=rules.train_detector.output.model,
        readings=each(rules.join_files.output.readings, its_datasets),
        outcomes=outcomes,
    output:
        metrics="inspections/{inspection}/metrics.json",
    params:
        **ORIGIN,
    log:
        "logs/judge_outcomes/{inspection}.log",
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/judge_outcomes.py")
