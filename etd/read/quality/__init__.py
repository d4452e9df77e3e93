"""The account of every row, and findings."""
