"""Scripted answers to the reader's requests."""

import json
import re

PROMPT = "Raise the timeout, the gateway is slow."
QUOTE = "the gateway is slow"
CORE = "Raised the timeout, as the gateway is slow."
WHY = "Requests ran past the old timeout, as the gateway answers slowly."


def turns_in(request):
    return re.findall(r"^TURN (\w+)", request, re.M)


def files_in(request):
    return {path: id for id, path in re.findall(r"^FILE (\w+) (.+)", request, re.M)}


def answer_to(request, **fields):
    """An answer with CORE for the last turn and WHY for every file, unless `fields` differ."""
    summary = {"turn": turns_in(request)[-1], "summary": CORE, "quote": QUOTE}
    reason = {"changes": list(files_in(request).values()), "why": WHY, "quote": QUOTE}
    return json.dumps({"turns": [summary], "reasons": [reason]} | fields)
