"""What the Snakemake rules in workflow/rules/ need in order to run, and to be versioned by DVC.

params.yaml and the files in data/raw/ enter. Each job's record, dvc.yaml and DVC's pointers leave.
A run uses the modules in this order:

1. `params` checks params.yaml, `studies` adds the published experiments, and `sources` lists the
   raw files.
2. `tracking` joins Snakemake to the `records`, which say whether a `job` must run. A record holds
   the `hashes` of the job's files and of its `code`.
3. `versioning` gives DVC the user's own files through `store_files`, and `stages` makes dvc.yaml
   from the rules. Under DVC, each stage starts in `stage_command`.
4. `worker` runs each job's script, `plans` hands visit lists to the user, and `run` reports
   progress and commits the results to DVC.

`workspace` makes and upgrades the folder in which all this happens.
"""
