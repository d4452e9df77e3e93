"""Readings to training and test examples."""
