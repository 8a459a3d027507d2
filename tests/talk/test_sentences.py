import subprocess
import sys

import pytest

from gitmem.talk.sentences import Role, read


def texts(text, role=Role.SUMMARY):
    return [sentence.said for sentence in read(text, role)]


def test_pasted_output_and_markup_are_not_sentences():
    text = (
        "$ make test\napp.py:12: boom\n2026-01-05 10:00 ERROR boom\n```\nfenced words\n```\n"
        "- ✅ **Kept** the [link](x.html) and `a_b` (`app.py:3-9`), e.g. this. Next."
    )
    assert texts(text) == ["Kept the link and a_b, e.g. this.", "Next."]


@pytest.mark.parametrize(
    "text",
    [
        "Each worker maps 1:1 to a socket.",
        "The layout is 16:9 on every screen.",
        "The job starts at 2:30 every night.",
        "It listens on redis:6379 and on db.example.com:5432 too.",
        "Use the image node:22 for the build.",
        "The parser fails at line 4096 of any file.",
        "Before: the queue was kept in memory.",
        "Der Proxy trennt z. B. nach ca. 9 Sekunden bzw. früher.",
        "Skip **/vendor in the search.",
        "[urgent] The upload hangs on empty files.",
        "<Button> loses its focus ring in Safari.",
        "500 errors come back whenever the pool is full.",
        "10-second timeouts are too short for uploads.",
    ],
)
def test_words_are_kept_as_they_were_said(text):
    assert texts(text) == [text]


@pytest.mark.parametrize("marker", ["[Image #1]", "[Image 2]", "[Pasted text #1 +40 lines]"])
def test_an_attachment_marker_does_not_hide_the_words_after_it(marker):
    assert texts(f"{marker} The logo is blurry.") == ["The logo is blurry."]


def test_a_commits_lines_are_joined_but_not_to_its_subject():
    message = "Grow the pool\nThe pool is full\nafter a deploy. Keep it backward-\ncompatible."
    assert texts(message, Role.COMMIT) == [
        "Grow the pool",
        "The pool is full after a deploy.",
        "Keep it backward-compatible.",
    ]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("It fails because\tthe socket drops.", "It fails because the socket drops."),
        ("It fails with \x1b[31mTypeError\x1b[0m here.", "It fails with TypeError here."),
        ("**Keep** the version in __init__.py.", "Keep the version in __init__.py."),
        ("The pool is full\r\nafter a deploy.\r\n", "The pool is full after a deploy."),
    ],
)
def test_layout_and_colours_are_no_part_of_the_words(typed, plain):
    assert texts(typed, Role.USER) == [plain]


def test_reading_a_commit_loads_no_markdown_parser():
    script = (
        "import sys; from gitmem.distil.reasons import reason_from_commit;"
        "from gitmem.distil.passages import passage_at; passage = passage_at('a', ['pool'], 1, ());"
        "assert reason_from_commit('Cap it\\n\\n- **The** pool leaks sockets', passage);"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
