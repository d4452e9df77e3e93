"""Arrays to feature tables."""
