"""Fits each model in each experiment, measures it, and reports on them all."""


rule fit_model:
    """Fit one model on each fold, and score the validation and test rows."""
    input:
        readings=each(rules.join_files.output.readings, its_datasets),
        examples=rules.make_examples.output.examples,
        splits=rules.split_meters.output.splits,
        balanced=rules.balance_classes.output.balanced,
    output:
        model="{root}models/{experiment}/{model}.etd",
        scores="{root}data/scores/{experiment}/{model}.parquet",
    params:
        model=model_of,
        module=lambda wildcards: module_of(model_of(wildcards)["kind"]),
        **experiment_settings("seed"),
    log:
        "logs/{root}fit_model/{experiment}/{model}.log",
    threads: PARAMS.threads
    priority: fit_priority
    resources:
        mem_mb=memory(1000),
        gpu_fits=lambda wildcards: int(model_class_of(wildcards).uses_gpu and bool(gpu_name())),
    run:
        run_script("../scripts/fit_model.py")


rule evaluate_model:
    """Turn one model's scores into metrics, their intervals, and curves."""
    input:
        scores=rules.fit_model.output.scores,
    output:
        metrics="{root}metrics/{experiment}/{model}.json",
        details="{root}data/details/{experiment}/{model}.json",
        roc="{root}plots/roc/{experiment}/{model}.csv",
        pr="{root}plots/pr/{experiment}/{model}.csv",
    params:
        **experiment_settings("evaluate", "seed"),
    log:
        "logs/{root}evaluate_model/{experiment}/{model}.log",
    priority: BEFORE_FITS
    resources:
        mem_mb=memory(500),
    run:
        run_script("../scripts/evaluate_model.py")


rule draw_figures:
    """Draw one experiment's curves as vector files, for a paper."""
    input:
        **its_results(),
    output:
        **{name: f"{{root}}reports/figures/{{experiment}}/{name}.pdf" for name in FIGURES},
    params:
        data=DATA,
        model_names=lambda wildcards: list(models_in(wildcards.root)),
    log:
        "logs/{root}draw_figures/{experiment}.log",
    resources:
        mem_mb=500,
    run:
        run_script("../scripts/draw_figures.py")


rule write_report:
    """Write the report and its tables. It names the raw files and the code behind them."""
    input:
        files=raw_or_demo_files(),
        quality=each(rules.join_files.output.quality, all_datasets),
        **its_results(),
    output:
        **{name: f"{{root}}reports/{name}" for name in REPORT_FILES},
    params:
        data=DATA,
        settings=report_settings,
        code_behind=code_behind_report,
    log:
        "logs/{root}write_report.log",
    resources:
        mem_mb=500,
    run:
        run_script("../scripts/write_report.py")
