from etd.pipeline.runner import main

main("judge_outcomes")
