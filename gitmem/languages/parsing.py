"""Running a language's query on a file. Only this module imports tree-sitter."""

from functools import cache

from tree_sitter import Node, Parser, Query, QueryCursor
from tree_sitter_language_pack import get_language

from gitmem.languages.registry import Language

Match = dict[str, list[Node]]
"""The nodes that one pattern captured, by capture name."""


def matches(language: Language, path: str, content: bytes) -> list[Match]:
    parser, query = _tools(language)
    cursor = QueryCursor(query)
    if language.depth is not None:
        cursor.set_max_start_depth(language.depth)
    return [match for _, match in cursor.matches(parser.parse(content).root_node)]


@cache
def _tools(language: Language) -> tuple[Parser, Query]:
    grammar = get_language(language.grammar)  # type: ignore[arg-type]
    return Parser(grammar), Query(grammar, language.query)
