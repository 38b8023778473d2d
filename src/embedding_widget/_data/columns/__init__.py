"""Columns of any kind of DataFrame, and what their values mean."""
