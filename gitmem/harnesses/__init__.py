"""One module for each coding agent. `base` is their interface, and `reading` what they share."""
