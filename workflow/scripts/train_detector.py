from etd.pipeline.runner import main

main("train_detector")
