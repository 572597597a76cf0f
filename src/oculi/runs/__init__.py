"""Many cases at once: executors, the journal and the output folder."""
