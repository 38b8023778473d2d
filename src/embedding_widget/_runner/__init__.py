"""The background thread that drives a solver. It knows only the solver protocol."""
