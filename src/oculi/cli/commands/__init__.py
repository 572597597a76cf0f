"""One module for each command, named after it. Each defines `command`, and imports heavy modules inside it."""
