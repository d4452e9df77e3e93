from etd.pipeline.runner import main

main("ingest_file")
