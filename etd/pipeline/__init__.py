"""What the Snakemake rules in workflow/rules/ need in order to run, and to be versioned by DVC.

params.yaml and the files in data/raw/ enter. Each job's record, dvc.yaml and DVC's pointers leave.
A run uses the modules in this order:

1. `params` checks params.yaml, `studies` adds the published experiments, and `sources` lists the
   raw files.
2. `tracking` joins Snakemake to the `records`, which say whether a `job` must run. A record holds
   the `hashes` of the job's files and of its `code`.
3. `run` leads through the rest. It has `versioning` give DVC the user's own files, by way of
   `store_files`, and has `dvc_view` write dvc.yaml, whose `stages` are made from the rules.
4. `worker` runs each job's script, and `plans` hands the visit lists to the user.
5. `dvc_view` commits the results. Under DVC itself, each stage starts in `stage_command` instead.

`workspace` makes and upgrades the folder in which all this happens.
"""
