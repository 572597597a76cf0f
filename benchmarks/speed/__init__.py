"""Oculi's speed, beside the paper's pipeline and Ultralytics."""
