"""A map outside the live view: a figure, the stored picture, a stand-alone page, the call as code and a saved file."""
