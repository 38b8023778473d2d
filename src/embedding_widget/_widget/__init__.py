"""The notebook face: the only code that knows traitlets and anywidget."""
