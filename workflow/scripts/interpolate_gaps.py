from etd.pipeline.runner import main

main("interpolate_gaps")
