"""Exact and approximate search for the nearest rows."""
