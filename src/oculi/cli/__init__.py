"""The `oculi` command: parse, call, print."""
