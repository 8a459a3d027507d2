"""The coding agents that can stand in for a model, and how to run each without tools."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, toml

_toml_string = partial(json.dumps, ensure_ascii=False)
_CODEX_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class AgentProgram(Struct, frozen=True, forbid_unknown_fields=True):
    """How to run an agent. The prompt is on standard input, and in the file `./prompt`."""

    arguments: tuple[str, ...]
    answer: str
    """Where the text is in the JSON that it prints: keys joined by dots, or `*` for any."""
    input_tokens: tuple[str, ...]
    output_tokens: tuple[str, ...]
    if_offered: tuple[str, ...] = ()
    """Flags that only some releases have. Each is passed if the help names it."""
    needs_model: bool = False
    """True if it would otherwise pick a hosted model that the user never chose."""
    environment: Mapping[str, str] = {}
    files: Mapping[str, Any] = {}
    """Settings to write, as JSON, in the working directory."""
    leftovers: tuple[str, ...] = ()
    """Session files to delete afterwards. `{}` is the unique name of the working directory."""
    home: tuple[str, str] = ("HOME", "~")
    """The variable that names the folder of the leftovers, and its default."""


AGENTS = toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, AgentProgram])


async def codex_without_tools(query: Callable[..., Awaitable[Any]], folder: Path) -> list[str]:
    """Return arguments that remove the tools which no feature flag of Codex turns off.

    Its catalogue of models grants code mode and subagents, and each MCP server must be disabled by
    name. `query` returns the JSON that a subcommand prints, or None.
    """
    arguments = []
    if models := (await query("debug", "models") or {}).get("models"):
        file = folder / "models.json"
        file.write_text(json.dumps({"models": [model | _CODEX_NO_TOOLS for model in models]}))
        arguments.append(f"--config=model_catalog_json={_toml_string(str(file))}")
    # Without plugins, as in the real run: to name a server that is not there is an error.
    servers = await query("mcp", "list", "--json", "--config=features.plugins=false")
    if servers and isinstance(servers, list):
        table = ",".join(f"{_toml_string(server['name'])}={{enabled=false}}" for server in servers)
        arguments.append(f"--config=mcp_servers={{{table}}}")
    return arguments
