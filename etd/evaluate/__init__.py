"""Metrics, intervals and curves."""
