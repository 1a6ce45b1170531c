"""Measures a dataset, then judges it from the measurements alone."""
