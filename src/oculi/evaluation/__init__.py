"""Metrics, their intervals, and comparisons between models."""
