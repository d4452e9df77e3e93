# snakemake --profile profiles/slurm; needs the `slurm` extra and a shared file system.
executor: slurm
jobs: 200
latency-wait: 30
default-resources:
  runtime: 240  # minutes
  # slurm_partition: NAME
  # slurm_account: NAME
