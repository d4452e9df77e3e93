from etd.pipeline.runner import main

main("plan_visits")
