"""What leaves this clone, and what it lets go of."""
