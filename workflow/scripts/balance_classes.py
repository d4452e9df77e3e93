from etd.pipeline.runner import main

main("balance_classes")
