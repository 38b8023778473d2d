"""The sizes that the search kernels and their callers agree on."""

# Queries are searched in groups of this many, one to each vector lane and to each bit of a mask.
LANES = 64
# Candidates measured at once: with AVX-512 their sums fill 24 of the 32 registers.
TILE = 6
# Candidates that are fetched while a tile is measured: the next tile's, rounded up to a power of two.
AHEAD = 8
