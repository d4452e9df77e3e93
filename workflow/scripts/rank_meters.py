from etd.pipeline.runner import main

main("rank_meters")
