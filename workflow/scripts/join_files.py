from etd.pipeline.runner import main

main("join_files")
