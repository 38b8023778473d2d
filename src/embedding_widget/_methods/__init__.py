"""The solver protocol, and the three methods that follow it."""
