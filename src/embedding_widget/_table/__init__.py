"""Users' tables in, rows out: the only code that knows DataFrames and AnnData."""
