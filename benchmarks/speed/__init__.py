"""Oculi's speed, beside Ultralytics with a process for each core."""
