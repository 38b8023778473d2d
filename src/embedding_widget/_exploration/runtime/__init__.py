"""The threads: runs, and results that are worked out in the background."""
