"""From a case to its record: prepare, run, decide."""
