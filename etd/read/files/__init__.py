"""Paths to blocks of cells."""
