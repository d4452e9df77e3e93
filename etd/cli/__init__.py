"""The `etd` command."""
