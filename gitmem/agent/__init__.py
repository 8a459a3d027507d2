"""Choosing what an agent is told, and putting it in words that fit a budget."""

BUDGET = 1200
"""The tokens that a pack may take, unless it is told otherwise."""
