from etd.pipeline.versioning import check_params

check_params()
