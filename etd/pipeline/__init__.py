"""Parameters, steps and lineage."""
