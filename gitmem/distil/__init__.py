"""The default distiller. It needs no model and invents nothing: it chooses sentences to quote."""

from gitmem.distil.passages import passage_at
from gitmem.distil.reasons import Explainer, reason_from_commit
from gitmem.distil.summary import MAX_CORE, distil

__all__ = ["MAX_CORE", "Explainer", "distil", "passage_at", "reason_from_commit"]
