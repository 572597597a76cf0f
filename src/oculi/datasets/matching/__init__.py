"""Which pictures of a data set show the same eye."""
