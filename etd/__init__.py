"""Electricity theft detection."""
