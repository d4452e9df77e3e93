"""The two published studies. Their experiments are listed in etd/pipeline/studies.py."""


rule tabulate_studies:
    """Set the results beside the published tables."""
    input:
        quality=each(rules.join_files.output.quality, all_datasets),
        filled=each(rules.interpolate_gaps.output.filled, its_fits),
        **its_results(),
    output:
        page="reproduce/reports/studies.html",
        tables="reproduce/reports/studies.md",
    params:
        data=DATA,
    log:
        "logs/reproduce/tabulate_studies.log",
    resources:
        mem_mb=2000,
    run:
        run_script("../scripts/tabulate_studies.py")
