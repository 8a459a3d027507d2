"""Choosing what an agent is told, and putting it in words that fit a budget."""
