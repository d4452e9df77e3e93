"""Lookout, the default detector."""
