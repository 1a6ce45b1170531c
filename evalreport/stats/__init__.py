"""Metrics, their intervals and their paired differences. Pure NumPy."""
