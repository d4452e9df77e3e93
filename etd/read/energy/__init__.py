"""Repeats, registers, bills and the calendar."""
