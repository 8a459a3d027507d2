"""The coding agents that can stand in for a model, and how to run each without tools."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

_CODEX_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class AgentProgram(NamedTuple):
    """How to run an agent. The prompt is on standard input, and in the file `./prompt`."""

    arguments: tuple[str, ...]
    answer: str
    """Where the text is in the JSON that it prints: keys joined by dots, or `*` for any."""
    input_tokens: tuple[str, ...]
    output_tokens: tuple[str, ...]
    if_offered: tuple[str, ...] = ()
    """Flags that only some releases have. Each is passed if the help names it."""
    further_arguments: Callable[[Callable[[list[str]], Any], Path], list[str]] | None = None
    """Works out arguments from what the program says of its own settings."""
    needs_model: bool = False
    """True if it would otherwise pick a hosted model that the user never chose."""
    environment: Mapping[str, str] = {}
    files: Mapping[str, object] = {}
    """Settings to write, as JSON, in the working directory."""
    leftovers: tuple[str, ...] = ()
    """Session files to delete afterwards. `{}` is the unique name of the working directory."""
    home: tuple[str, str] = ("HOME", "~")
    """The variable that names the folder of the leftovers, and its default."""


def _codex_without_tools(query: Callable[[list[str]], Any], folder: Path) -> list[str]:
    """Return arguments that remove the tools which no feature flag of Codex turns off.

    Its catalogue of models grants code mode and subagents, and each MCP server must be disabled by
    name. `query` returns the JSON that a subcommand prints, or None.
    """
    arguments = []
    if catalogue := query(["debug", "models"]):
        models = [model | _CODEX_NO_TOOLS for model in catalogue.get("models", ())]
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


_CODEX_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "multi_agent", "goals", "apps"),
    *("plugins", "image_generation", "browser_use", "computer_use", "sleep_tool", "memories"),
    *("tool_search", "tool_suggest", "multi_agent_v2", "code_mode", "code_mode_only"),
)
_PI = AgentProgram(
    arguments=(
        *("--print", "--mode", "json", "--no-session"),
        *("--no-tools", "--no-extensions", "--no-skills"),
    ),
    answer="message.content.*.text",
    input_tokens=("message.usage.input", "message.usage.cacheRead", "message.usage.cacheWrite"),
    output_tokens=("message.usage.output",),
)

AGENTS = {
    "claude": AgentProgram(
        arguments=(
            *("--print", "--output-format", "json", "--no-session-persistence"),
            *("--safe-mode", "--strict-mcp-config", "--tools", ""),
        ),
        answer="result",
        input_tokens=(
            "usage.input_tokens",
            "usage.cache_read_input_tokens",
            "usage.cache_creation_input_tokens",
        ),
        output_tokens=("usage.output_tokens",),
    ),
    "codex": AgentProgram(
        arguments=(
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            # Unlike --disable, this form lets a release ignore a feature that it does not know.
            *(f"--config=features.{feature}=false" for feature in _CODEX_FEATURES),
            *("--config=web_search=disabled", "--config=notify=[]"),
            "--config=tools.experimental_request_user_input.enabled=false",
        ),
        further_arguments=_codex_without_tools,
        answer="item.text",
        input_tokens=("usage.input_tokens",),
        output_tokens=("usage.output_tokens",),
    ),
    "gemini": AgentProgram(
        arguments=(
            *("--output-format", "json", "--skip-trust", "--extensions", "none"),
            *("--allowed-mcp-server-names", "none", "--prompt", "Answer now."),
        ),
        answer="response",
        input_tokens=("stats.models.*.tokens.prompt",),
        output_tokens=("stats.models.*.tokens.candidates",),
        environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        files={".gemini/settings.json": {"hooksConfig": {"enabled": False}, "tools": {"core": []}}},
        leftovers=(".gemini/tmp/{}", ".gemini/history/{}"),
        home=("GEMINI_CLI_HOME", "~"),
    ),
    "grok": AgentProgram(
        arguments=(
            *("--prompt-file", "prompt", "--verbatim", "--output-format", "json"),
            *("--no-subagents", "--no-plan", "--disable-web-search", "--permission-mode=dontAsk"),
            *("--tools=read_file", "--disallowed-tools=read_file,search_tool,use_tool"),
        ),
        answer="text",
        input_tokens=("usage.input_tokens", "usage.cache_read_input_tokens"),
        output_tokens=("usage.output_tokens",),
        leftovers=("sessions/*{}",),
        home=("GROK_HOME", "~/.grok"),
    ),
    "opencode": AgentProgram(
        arguments=("run", "--format", "json", "--title", "git loci"),
        answer="part.text",
        input_tokens=("part.tokens.input", "part.tokens.cache.*"),
        output_tokens=("part.tokens.output",),
        if_offered=("--pure", "--standalone"),
        needs_model=True,
        environment={"OPENCODE_DB": ":memory:"},
        files={"opencode.json": {"permission": {"*": "deny"}, "share": "disabled"}},
    ),
    "omp": _PI._replace(arguments=(*_PI.arguments, "--no-rules", "--no-lsp", "--no-title")),
    "pi": _PI,
}
