"""The user's data on the way in, and rows of it on the way out.

A source opens what was passed, and a spec says how to read it. Together they give a `Table`: typed columns, the chosen
features, and a pipeline of fitted steps that turns those into the matrix that is mapped.
"""
