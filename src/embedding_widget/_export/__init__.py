"""A map outside the live view: pictures, a stand-alone page, saved state."""
