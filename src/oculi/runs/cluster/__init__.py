"""Predicting on a Ray cluster."""
