"""From raw files, or the demo's, to one table of readings for each dataset."""


rule make_demo:
    """Generate one synthetic file. This rule is used only while data/raw/ is empty."""
    output:
        file="data/demo/{folder}/{file}",
    params:
        seed=PARAMS.seed,
        demo=PARAMS.demo.model_dump(),
    log:
        "logs/make_demo/{folder}/{file}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=500,
    run:
        run_script("../scripts/make_demo.py")


rule ingest_file:
    """Read one raw file, so that adding another does not read this one again."""
    input:
        file=raw_or_demo_files(),
    output:
        part="data/parts/{dataset}/{file}.parquet",
    params:
        options=reading_options,
    log:
        "logs/ingest_file/{dataset}/{file}.log",
    threads: reading_threads
    priority: BEFORE_FITS
    resources:
        mem_mb=1000,
    run:
        run_script("../scripts/ingest_file.py")


rule join_files:
    """Join a dataset's files and side tables, and account for every row."""
    input:
        files=raw_or_demo_files(),
        parts=each(rules.ingest_file.output.part, its_files),
        side_files=side_files,
    output:
        readings="data/readings/{dataset}.parquet",
        quality="reports/quality/{dataset}.json",
    params:
        options=reading_options,
        **ORIGIN,
    log:
        "logs/join_files/{dataset}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/join_files.py")
