"""The calls that agents make most, answered without click. That saves a tenth of their time.

They take no option but `--json`. Every other call goes to `commands`, which has these too.
"""

from gitmem.cli.answers import context_lines, index_lines, search_lines
from gitmem.cli.failures import exit_on_failure
from gitmem.cli.run import run


def answer(arguments: list[str]) -> bool:
    """False, with nothing done, if this is not such a call."""
    as_json = "--json" in arguments[1:]
    words = arguments[:1] + [word for word in arguments[1:] if word != "--json"]
    if any(word.startswith("-") for word in words):
        return False
    with exit_on_failure():
        match words:
            case ["context", target]:
                from gitmem.explain.context import context

                run(lambda workspace: context(workspace, target), as_json, context_lines)
            case ["search", *query] if query:
                from gitmem.search.search import search

                run(lambda workspace: search(workspace, " ".join(query)), as_json, search_lines)
            case ["index"]:
                from gitmem.admin.index import index

                run(index, as_json, index_lines)
            case _:
                return False
    return True
