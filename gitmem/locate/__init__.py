"""Finding the code that a question is about, and the commits and anchors behind it."""
