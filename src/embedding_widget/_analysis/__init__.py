"""This package answers questions about a map, with plain functions on arrays."""
