import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import GitError
from gitmem.history.linemap import map_lines
from gitmem.history.matching import Pairing, ParsedFile
from gitmem.languages.outline import outline
from tests.history.functions import LOAD, SEND, TOTAL, module

texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"\n", b"\0\n"]), max_size=12)


@given(texts, texts)
def test_mapped_lines_are_equal_and_in_order(old, new):
    mapping = map_lines(b"".join(old), b"".join(new))
    assert all(new[now - 1] == old[was - 1] for now, was in mapping.items())
    assert list(mapping.values()) == sorted(set(mapping.values()))
    assert bool(mapping) == bool(set(old) & set(new))


def test_map_is_blind_to_white_space_bom_and_crlf():
    assert map_lines(b"a = 1\ngone\nb\n", b"\xef\xbb\xbf  a=1\r\nb\r\nnew") == {1: 1, 2: 3}


def test_pairing_finds_a_rename_but_not_a_copy():
    old = TOTAL.encode()
    for text, expected in [("", "total"), (TOTAL, None)]:
        new = (TOTAL.replace("total", "charge") + text).encode()
        symbols = outline("a.py", new)
        files = ParsedFile("a.py", new, symbols), ParsedFile("a.py", old, outline("a.py", old))
        found = Pairing(*files).find(symbols[0])
        assert (found and found.name) == expected


def test_line_history(project, ask):
    project.commit("write", {"a.txt": "one\ntwo\nthree\nfour\nfive\n"})
    project.commit("edit", {"a.txt": "one\ntwo\n3\nfour\nfive\n"})
    project.commit("above", {"a.txt": "zero\none\ntwo\n3\nfour\nfive\n"})
    project.commit("indent", {"a.txt": "zero\none\ntwo\n  3\nfour\nfive\n"})
    project.git("mv", "a.txt", "b.txt")
    project.commit("mv")
    assert ask.lines("b.txt", 4, 4) == "mv:moved indent:formatted edit:modified write:added"
    assert ask.lines("b.txt", 1, 1) == "mv:moved above:added"
    assert ask.lines("b.txt", 6, 6) == "mv:moved write:added"


def test_deletion_inside_a_range_is_a_change(project, ask):
    project.commit("write", {"a.txt": "one\ntwo\nthree\n"})
    project.commit("drop", {"a.txt": "one\nthree\n"})
    assert ask.lines("a.txt", 1, 2) == "drop:modified write:added"
    assert ask.lines("a.txt", 2, 2) == "write:added"


@pytest.mark.parametrize("content", [b"\0\n", b"line\n" * 900_000], ids=["binary", "huge"])
def test_binary_and_huge_files_change_as_a_whole(project, ask, content):
    project.commit("write", {"a.py": content})
    project.commit("append", {"a.py": content + b"more\n"})
    assert ask.lines("a.py", 1, 1) == "append:modified write:added"


def test_blame_follows_lines_between_files_and_through_indentation(project, ask):
    project.commit("write", {"größe.py": module(LOAD, TOTAL), "b.py": SEND})
    project.commit("move", {"größe.py": LOAD, "b.py": "# New.\n" + SEND + TOTAL})
    project.commit("tabs", {"b.py": project.read("b.py").replace("    ", "\t")})
    assert ask.blame("b.py", 1, 2) == [("move", "b.py", 1), ("write", "b.py", 1)]
    assert ask.blame("b.py", 8, 8) == [("write", "größe.py", 8)]


def test_blame_past_the_end_is_an_error(project, ask):
    project.commit("write", {"a.py": TOTAL})
    with pytest.raises(GitError, match="only 4 lines"):
        ask.blame("a.py", 99, 99)


def test_ignored_commits_are_looked_through_once_they_are_listed(project, ask):
    project.commit("write", {"a.py": TOTAL})
    tidy = project.commit("tidy", {"a.py": TOTAL.replace("item.count", "item.Count")})
    project.git("config", "blame.ignoreRevsFile", ".ignored")
    assert ask.story("a.py", "total") == "tidy:modified write:added"
    assert ask.blame("a.py", 2, 2) == [("tidy", "a.py", 2)]
    project.write(".ignored", f"# Tidying\r\n{tidy}\r\nnonsense\r\n{'1' * 40}\r\n")
    assert ask.story("a.py", "total") == "tidy:formatted write:added"
    assert ask.blame("a.py", 2, 2) == [("write", "a.py", 2)]
