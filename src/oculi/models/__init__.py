"""A model as a folder of data: its specification, its migrations and its runtime."""
