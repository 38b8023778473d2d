"""The state behind a widget and the threads that work on it. It knows nothing of traitlets."""
