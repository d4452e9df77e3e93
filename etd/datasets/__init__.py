"""Downloads and demos."""
