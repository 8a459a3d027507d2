"""From a place in the code to the memories that account for it."""
