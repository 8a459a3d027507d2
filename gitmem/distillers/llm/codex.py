"""Taking away the tools that no flag of Codex's turns off.

Its catalogue of models grants code mode and subagents whatever the features say, and each MCP
server must be disabled by name.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def arguments_against_tools(query: Callable[[list[str]], Any], folder: Path) -> list[str]:
    """Return further arguments. `query` gives the JSON that a subcommand prints, or None."""
    arguments = []
    if catalogue := query(["debug", "models"]):
        models = [model | _NO_TOOLS for model in catalogue.get("models", ())]
        if models:
            file = folder / "models.json"
            file.write_text(json.dumps({"models": models}))
            arguments.append(f"--config=model_catalog_json={_toml_string(str(file))}")
    # Without plugins, as in the real run: to name a server that is not there is an error.
    servers = query(["mcp", "list", "--json", "--config=features.plugins=false"])
    if servers and isinstance(servers, list):
        table = ",".join(f"{_toml_string(server['name'])}={{enabled=false}}" for server in servers)
        arguments.append(f"--config=mcp_servers={{{table}}}")
    return arguments


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
