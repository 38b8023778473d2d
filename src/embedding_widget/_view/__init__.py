"""What the kernel and its views say to each other. Nothing here knows Jupyter."""
