"""Studiolo. These modules are internal; docs/cli-and-api.md says what programs can rely on."""
