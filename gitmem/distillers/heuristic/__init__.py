"""The default distiller. It needs no model and invents nothing: it chooses sentences to quote."""

from gitmem.distillers.heuristic.passages import passage_at
from gitmem.distillers.heuristic.reasons import Explainer, reason_from_commit
from gitmem.distillers.heuristic.summary import MAX_CORE, distil

__all__ = ["MAX_CORE", "Explainer", "distil", "passage_at", "reason_from_commit"]
