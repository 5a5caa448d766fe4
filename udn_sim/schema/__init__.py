"""Scenario files: keys, defaults, overrides and limits."""
