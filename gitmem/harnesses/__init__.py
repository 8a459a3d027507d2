"""One module for each coding agent whose transcripts can be read."""
