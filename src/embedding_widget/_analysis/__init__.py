"""Questions about a map, as plain functions on arrays."""
