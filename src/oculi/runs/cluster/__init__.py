"""Predicting on a Ray cluster, and tables for large archives."""
