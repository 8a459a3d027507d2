"""The topic graph: memories, and the files, symbols, rooms, authors and names that join them."""
