"""One class for each kind of data that users pass."""
