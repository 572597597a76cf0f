"""Random changes that a label must survive. Each draws from the generator it is given."""
