# Records decide what reruns, and every write is atomic: see docs/architecture.md.
rerun-triggers: mtime
rerun-incomplete: true
nolock: true
# The default scheduler starts a solver process each time a job ends.
scheduler: greedy
quiet: [rules, host]
# Otherwise, each `run:` block starts another Snakemake.
force-use-threads: true
