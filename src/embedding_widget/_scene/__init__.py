"""This package works out what is shown: colours, sizes, row details and frames."""
