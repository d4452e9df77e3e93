"""One contract, one module for each model."""
