"""A package, so that the browser closes after these tests: while it is open, Playwright holds the event loop."""
