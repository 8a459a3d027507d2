"""The ways to reach a model, and the count of what they cost."""
