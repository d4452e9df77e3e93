from etd.pipeline.runner import main

main("tabulate_studies")
