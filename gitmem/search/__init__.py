"""Finding memories by words and by meaning."""

NOTHING_FITS = "Nothing fits this well. The nearest:"
"""What the front ends put before the results of a search that abstained."""
NEAREST_SHOWN = 3
