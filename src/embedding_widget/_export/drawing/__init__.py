"""What the figure and the stored picture have in common: panels, points, names and legends."""
