"""Seeded simulations of how often intervals cover and verdicts are right. benchmarks/intervals.py prints them."""
