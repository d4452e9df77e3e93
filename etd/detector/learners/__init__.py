"""The committee, a small network, and calibration."""
