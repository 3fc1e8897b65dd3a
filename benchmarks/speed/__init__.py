"""Studiolo against the bare engines and the reference loops. `make bench` runs it."""
