from etd.pipeline.runner import main

main("make_demo")
