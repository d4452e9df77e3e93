from etd.pipeline.runner import main

main("fit_model")
