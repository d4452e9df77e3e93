"""Attacks, frauds and honest changes."""
