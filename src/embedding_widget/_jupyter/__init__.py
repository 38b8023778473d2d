"""The notebook widgets: their traits, their messages and what they send to the views."""
