"""One module for each command, with a function `command`.

Import heavy libraries inside that function, so that `oculi --help` and other commands stay quick.
"""
