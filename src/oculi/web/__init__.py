"""The server behind `oculi serve`, and its page."""
