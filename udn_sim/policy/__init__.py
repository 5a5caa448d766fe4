"""The Policy interface, with what loads, checks and helps to write a policy."""
