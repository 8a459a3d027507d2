"""The default distiller. It needs no model and invents nothing: it chooses sentences to quote."""
