"""Random changes that a label must survive. Each takes its randomness from the generator it is given."""
