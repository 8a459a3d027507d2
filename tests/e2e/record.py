"""Turning what a real agent wrote into a sample for the readers' contract test."""

import json
import re

from gitmem.harnesses.base import load_harness
from tests.harnesses.agents import SPECIMENS
from tests.harnesses.specimens import ROOT, SAMPLES

# These hold the makers' own prompts, or tell of the machine.
DROPPED = {
    *("base_instructions", "description", "sections", "systemPrompt", "toolsAdded", "tools"),
    *("attachment", "usage", "rate_limits", "tokens", "thread_settings", "collaboration_mode"),
    *("internal_chat_message_metadata_passthrough", "retained_source", "rendered"),
}
DROPPED_RECORDS = (
    *("attachment", "api-request", "atis-latch", "call-started", "cost-state", "tools-used"),
    "world_state",
)
OURS = re.compile(r"net\.py|retry\.py|missing\.py|backoff|cold_start|gateway")
LONGEST_FOREIGN_TEXT = 100


def record(agent):
    """Write the sample of an agent that has played the scenario. Read it before you commit it."""
    sessions = load_harness(agent.harness).sessions()
    records = [record for s in sessions for record in SPECIMENS[agent.name].recorded(s)]
    kept = [_scrubbed(r) for r in records if not r.get("type", "").startswith(DROPPED_RECORDS)]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in kept)
    text = text.replace(str(agent.project.root), ROOT).replace(str(agent.home), "/home/user")
    text = re.sub(r"(%2F[\w.-]+)+", "%2Fproject", text)
    (SAMPLES / f"{agent.name}.jsonl").write_text(text)


def _scrubbed(value):
    if isinstance(value, dict):
        return {key: _scrubbed(item) for key, item in value.items() if key not in DROPPED}
    if isinstance(value, list):
        is_bytes = value and isinstance(value[0], int)
        return [] if is_bytes else [_scrubbed(item) for item in value]
    if not isinstance(value, str):
        return value
    if (tag := re.match(r"<([\w-]+)[ \w]*>", value)) and tag[1] != "untrusted_context":
        return f"<{tag[1]}>cut</{tag[1]}>"
    is_foreign = len(value) > LONGEST_FOREIGN_TEXT and " " in value and not OURS.search(value)
    return "cut" if is_foreign else value
