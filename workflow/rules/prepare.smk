"""From readings to the rows that an experiment's models learn from and are tested on."""


rule interpolate_gaps:
    """Cut each meter's readings at its inspection, then fill short gaps."""
    input:
        readings=each(rules.join_files.output.readings, its_datasets),
    output:
        filled="{root}data/interpolated/{experiment}.parquet",
    params:
        **experiment_settings("interpolate"),
    log:
        "logs/{root}interpolate_gaps/{experiment}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/interpolate_gaps.py")


rule make_examples:
    """Make a labelled row for each meter, or for each day and its attacked copies."""
    input:
        filled=rules.interpolate_gaps.output.filled,
    output:
        examples="{root}data/examples/{experiment}.parquet",
    params:
        **experiment_settings("attacks", "scale", "repeats", "seed"),
    log:
        "logs/{root}make_examples/{experiment}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/make_examples.py")


rule split_meters:
    """Assign the rows to training, validation and test, in each fold."""
    input:
        examples=rules.make_examples.output.examples,
    output:
        splits="{root}data/splits/{experiment}.parquet",
    params:
        **experiment_settings("split", "seed"),
    log:
        "logs/{root}split_meters/{experiment}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/split_meters.py")


rule balance_classes:
    """Resample each fold's training rows."""
    input:
        examples=rules.make_examples.output.examples,
        splits=rules.split_meters.output.splits,
    output:
        balanced="{root}data/balanced/{experiment}.parquet",
    params:
        **experiment_settings("balance", "split", "seed"),
    log:
        "logs/{root}balance_classes/{experiment}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/balance_classes.py")
