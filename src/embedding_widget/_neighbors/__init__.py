"""Nearest neighbours under every metric, and the cache that makes scrubbing cheap."""
