"""What can be learnt, each with its samples and its loss."""
