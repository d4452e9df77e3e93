from etd.pipeline.runner import main

main("write_report")
