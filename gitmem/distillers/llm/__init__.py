"""Distilling with a language model: an opt-in upgrade of what the default distiller wrote."""
