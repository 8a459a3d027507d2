"""What a team does with its memories: writing, correcting, relating and retiring them."""
