from etd.pipeline.runner import main

main("score_shard")
