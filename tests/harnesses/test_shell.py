"""What is read out of a shell command."""

import random

import pytest

from gitmem.harnesses.reading.bash import parse
from gitmem.harnesses.reading.shell import commit_calls, error_excerpt, paths
from gitmem.hooks.commands import programs


@pytest.mark.parametrize(
    ("command", "messages"),
    [
        (
            'git commit -m "$(cat <<\'EOF\'\nSay "hi"\n\nIt\'s time\nEOF\n)"',
            ['Say "hi"\n\nIt\'s time'],
        ),
        ("git commit -qF - <<EOF\nFrom stdin\nEOF", ["From stdin"]),
        ('git -C "a b" -c x=y commit -qam "A \\"b\\"; c" && git push', ['A "b"; c']),
        ("git commit -qm One; git commit -q --message=Two", ["One", "Two"]),
        ("bash -lc 'git commit -qm \"Wrapped up\"'", ["Wrapped up"]),
        ("git commit -q --amend --no-edit", [""]),
        ("timeout 60 git commit -m $'A\\n\\nB' 2>&1 | tail", ["A\n\nB"]),
        ("ls # then; git commit -m no", []),
        ("echo 'git commit -m no'", []),
        ("git commit --dry-run -m no", []),
        ("git commit-tree HEAD^{tree} -m no", []),
        ("cat > notes <<EOF\ngit commit -m no\nEOF", []),
    ],
)
def test_commit_messages(command, messages):
    assert [call.message for call in commit_calls(parse(command), "", 0)] == messages


def test_a_commit_counts_only_if_it_was_made():
    assert not commit_calls(parse("git commit -m A"), "hook failed", 0, failed=True)
    assert not commit_calls(
        parse("git commit -m A || true"), "nothing to commit, working tree clean", 0
    )
    output = "[detached HEAD 1a2b3c4] A\nerror: failed to push"
    (call,) = commit_calls(parse("git commit -m A && git push"), output, 0, failed=True)
    assert call.commit == "1a2b3c4"


def test_an_error_excerpt_holds_the_failing_lines():
    assert error_excerpt("ok\n\x1b[31mKeyError: 'id'\x1b[0m\nbye\n") == "KeyError: 'id'"


def test_a_comment_runs_nothing():
    assert programs(parse("ls # then; make deploy")) == ()
    assert programs(parse("ls # it's time\nmake deploy")) == ("make deploy",)


@pytest.mark.parametrize(
    ("script", "read", "written"),
    [
        ("cat hr/pay.csv Payroll", ["hr/pay.csv", "Payroll"], []),
        ("cd hr && grep -n Nair pay.csv 2>&1 | head > ../out", ["hr/pay.csv"], ["hr/../out"]),
        ('echo "$(sort < "my pay.csv")"', ["my pay.csv"], []),
        ("git show HEAD:pay.csv", ["pay.csv"], []),
        ("ls hr/pay.csv; git commit -m 'Fix pay.csv'", [], []),
        ("{ echo a; echo b; } >> log", [], ["log"]),
        ("cat <<EOF > a.txt && wc b.txt\nc.txt\nEOF", [], ["a.txt"]),
        ("sh -c 'cd a; ./fix b.txt'", ["a/b.txt"], ["a/b.txt"]),
    ],
)
def test_the_paths_that_a_script_uses(script, read, written):
    found = [paths(command) for command in parse(script)]
    assert {path for each, _ in found for path in each} == set(read)
    assert {path for _, each in found for path in each} == set(written)


def test_a_here_document_keeps_its_first_lines_indent():
    assert parse("cat >> a.py <<'EOF'\n    x = 1\nEOF")[0].document == "    x = 1\n"


def test_any_text_can_be_parsed():
    pieces = [*"'\"`\\\n\0 ;|&<>(){}$#é", "<<EOF", "EOF", "$(cat ", "git commit -m", "sh -c ", "a"]
    choose = random.Random(1).choices
    for script in ["a && " * 5000, *("".join(choose(pieces, k=12)) for _ in range(2000))]:
        assert all(isinstance(word, str) for command in parse(script) for word in command.arguments)
