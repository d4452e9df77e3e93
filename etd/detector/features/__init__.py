"""Arrays to named features."""
