"""What may leave this clone. `decision.py` decides, and `publish.py` keeps the notes ref to it."""
