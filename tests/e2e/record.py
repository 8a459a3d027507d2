"""Turning what a real agent wrote into a sample for the readers' contract test."""

import json
import os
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
OURS = re.compile(r"net\.py|retry\.py|missing\.py|jitter|backoff|cold_start|gateway")
LONGEST_FOREIGN_TEXT, LONGEST_OWN_TEXT = 100, 300


def record(agent):
    """Write the sample of an agent that has played the scenario. Read it before you commit it."""
    sessions = load_harness(agent.harness).sessions()
    records = [record for s in sessions for record in SPECIMENS[agent.name].recorded(s)]
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in _kept(records))
    (SAMPLES / f"{agent.name}.jsonl").write_text(_placeless("".join(lines), agent))


def record_with_subagent(agent):
    """Write each file of a session with a subagent, as lines of its path and one record."""
    kind = SPECIMENS[agent.name]
    files = {s.location.partition("#")[0]: s for s in load_harness(agent.harness).sessions()}
    records = {path: kind.recorded(session) for path, session in files.items()}
    for file in (file for pattern in kind.companions for file in agent.home.glob(pattern)):
        text = file.read_text()
        whole = [json.loads(text)] if file.suffix == ".json" else [{"text": text}]
        records[str(file)] = (
            map(json.loads, text.splitlines()) if file.suffix == ".jsonl" else whole
        )
    lines = (
        json.dumps([os.path.relpath(path, agent.home), record], separators=(",", ":")) + "\n"
        for path, own in records.items()
        for record in _kept(own)
    )
    (SAMPLES / "subagents" / f"{agent.name}.jsonl").write_text(_placeless("".join(lines), agent))


def _kept(records):
    return [_scrubbed(r) for r in records if not r.get("type", "").startswith(DROPPED_RECORDS)]


def _placeless(text, agent):
    root = str(agent.project.root)
    text = text.replace(root, ROOT).replace(str(agent.home), "/home/user")
    text = text.replace(re.sub(r"[\W_]", "-", root), "-project")
    return re.sub(r"(%2F[\w.-]+)+", "%2Fproject", text.replace(root.replace("/", "-"), "-project"))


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
    is_report = len(value) > LONGEST_OWN_TEXT and "\n+" not in value  # It may quote our words.
    return "cut" if is_foreign or is_report else value
