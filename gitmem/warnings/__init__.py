"""Finding the roads not taken. Each warning needs evidence besides a turn of phrase.

`detect` reads an exchange when it is imported, and `removed` reads the history when it is asked.
"""
