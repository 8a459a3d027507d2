import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.fingerprint import code_hash
from gitmem.languages import parsing
from gitmem.languages.outline import outline
from gitmem.languages.registry import language_for, languages
from tests.languages.samples import SAMPLES

each_language = pytest.mark.parametrize(
    "language", [each for each in languages() if each.suffixes], ids=lambda each: each.name
)


def names(path, text):
    return [symbol.name for symbol in outline(path, text.encode())]


@each_language
def test_sample_has_its_outline(language):
    sample = SAMPLES[language.name]
    for suffix in language.suffixes:
        symbols = outline("shop" + suffix, sample.text().encode())
        assert [f"{s.name}:{s.kind}" for s in symbols] == sample.outline.split()


@each_language
def test_symbol_spans_its_decorators_and_is_led_by_its_comment(language):
    sample = SAMPLES[language.name]
    text = sample.text().encode()
    (total,) = (s for s in outline("a" + language.suffixes[0], text) if "total" in s.name)
    lead = sample.text("@@").partition("@@")[0].count("\n") + 1
    start = lead + ("Sums." in sample.function)
    end = lead + sample.function.strip().count("\n")
    assert (total.lead_line, total.start_line, total.end_line) == (lead, start, end)
    assert total.fingerprint == code_hash(b"".join(text.split(b"\n")[start - 1 : end]))
    assert "total" in total.signature and "sum" not in total.signature


@each_language
def test_bom_crlf_and_a_missing_last_newline_change_nothing(language):
    path, text = "a" + language.suffixes[0], SAMPLES[language.name].text().encode()
    windows = b"\xef\xbb\xbf" + text.rstrip().replace(b"\n", b"\r\n")
    assert outline(path, windows) == outline(path, text)


@each_language
@given(data=st.data())
def test_outline_does_not_depend_on_the_version_parsed_before(language, data):
    path, text = "a" + language.suffixes[0], SAMPLES[language.name].text()
    lines = (text + "\n" + text).encode().split(b"\n")
    outline(path, b"\n".join(lines))
    place = st.integers(0, len(lines) - 1)
    for source, target in data.draw(st.lists(st.tuples(place, place), max_size=2)):
        lines[target] = lines[source] + b"\n"
    reparsed = outline(path, b"\n".join(lines))
    parsing._latest.clear()
    assert reparsed == outline(path, b"\n".join(lines))


def test_symbols_around_a_syntax_error_are_found():
    found = names("a.py", "def one():\n    pass\n\nx = = )\n\ndef two():\n    pass\n")
    assert {"one", "two"} <= set(found)


def test_comment_after_code_or_before_a_gap_does_not_lead():
    text = b"x = 1  # Note.\ndef one(): pass\n# Apart.\n\ndef two(): pass\n"
    assert [s.lead_line for s in outline("a.py", text)] == [1, 2, 5]


def test_names_may_be_non_ascii_and_other_bytes_invalid():
    (symbol,) = outline("a.py", b"# \xff\n" + "def größe(): pass\n".encode())
    assert symbol.name == "größe"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("notes.txt", "def f(): pass\n"),
        ("py", "def f(): pass\n"),
        ("empty.py", ""),
        ("binary.py", "def f(): pass\n\0"),
        ("huge.py", "def f(): pass\n" * 80_000),
        ("minified.js", "function f(){};" * 1000),
        ("quotes.md", "# A\n" + "> " * 400 + "x\n"),
        ("lists.md", "# A\n" + "".join("  " * depth + "- x\n" for depth in range(300))),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_readable_source_has_no_symbols(path, text):
    assert names(path, text) == []


def test_parse_that_runs_out_of_time_gives_no_symbols(monkeypatch):
    monkeypatch.setattr(parsing, "_MAX_CPU_SECONDS", -1)
    assert names("slow.py", "def f(): pass\n" * 500) == []


def test_suffixes_are_unique_and_blind_to_case():
    suffixes = [suffix for language in languages() for suffix in language.suffixes]
    assert len(suffixes) == len(set(suffixes))
    assert language_for("docs/README.MD").name == "markdown"


def test_registry_does_not_import_the_parser():
    script = (
        "import sys, gitmem.languages.registry as r; r.language_for('a.py'); print(*sys.modules)"
    )
    assert "tree_sitter" not in subprocess.check_output([sys.executable, "-c", script], text=True)
