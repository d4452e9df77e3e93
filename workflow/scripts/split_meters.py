from etd.pipeline.runner import main

main("split_meters")
