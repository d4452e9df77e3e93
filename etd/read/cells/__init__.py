"""Text to dates, numbers and column roles."""
