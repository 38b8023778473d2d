"""Users' tables in, rows out: the only code that reads their DataFrames and AnnData."""
