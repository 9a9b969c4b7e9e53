"""Turns the YAML spec into headers, glue code and the reference."""
