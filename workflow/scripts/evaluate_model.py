from etd.pipeline.runner import main

main("evaluate_model")
