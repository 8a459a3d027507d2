"""What is told: one kind of item, the resolver that reads it, and how it is chosen and worded."""
