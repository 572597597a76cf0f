"""What would make a score on a data set misleading."""
