"""Who said what, and what the agent was given: questions' options, plans, issues and reviews."""

import json

import pytest

from gitmem.harnesses.reading.documents import excerpt
from gitmem.harnesses.reading.session import joined
from gitmem.harnesses.reading.tools import add_call
from gitmem.harnesses.reading.turn import Turn
from gitmem.model import Edit
from gitmem.workspace import Workspace
from tests.harnesses import test_claude
from tests.support.code import RETRY

WHY = "Cap the retry delay, because the gateway drops idle sockets."
OPTIONS = [{"label": "Short", "description": WHY}, {"label": "Long", "description": "Fewer calls."}]
ASKED = {"questions": [{"id": "cap", "question": "Which cap?", "options": OPTIONS}]}


def exchanges(session):
    return joined(test_claude.exchanges(session))


def said(exchange):
    return [(remark.speaker, remark.text) for remark in exchange.remarks()]


def after_call(name, arguments, output, prompt="Go", **result):
    turn = Turn("id", "harness", "session", 1, "/project")
    turn.ask(prompt)
    add_call(turn, name, arguments, output, 2, **result)
    return turn.exchange()


@pytest.mark.parametrize(
    ("tool", "output", "answers"),
    [
        ("AskUserQuestion", "", {"Which cap?": "Short"}),
        ("request_user_input", '{"answers": {"cap": {"answers": ["Short"]}}}', None),
        ("ask_user", '{"answers": {"0": "Short"}}', None),
        ("ask_user", "User selected: Short", None),
        ("question", 'User has answered your questions: "Which cap?"="Short". Go on.', None),
        ("mcp__conductor__AskUserQuestion", "User responses:\n1. Short", None),
        ("ask_question", '{"answers": [{"questionId": "cap", "selectedOptionIds": ["Short"]}]}', 0),
        ("ask_user_question", "", [{"question": "Which cap?", "answer": "Short"}]),
        ("ask", "", [{"options": ["Short", "Long"], "selectedOptions": ["Short"]}]),
    ],
)
def test_a_picked_option_keeps_its_description(tool, output, answers):
    exchange = after_call(tool, ASKED, output, answers=answers)
    (choice,) = exchange.choices
    offered = [(option.label, option.description, option.picked) for option in choice.options]
    assert offered == [("Short", WHY, True), ("Long", "Fewer calls.", False)]
    assert (choice.question, choice.answer, exchange.steering) == ("Which cap?", "", ())


def test_several_picks_a_typed_answer_and_a_note(project):
    questions = [ASKED["questions"][0] | {"multiSelect": True}, {"question": "Where?"}]
    result = {
        "answers": {"Which cap?": "Short, Long, or none", "Where?": "In net.py"},
        "annotations": {"Where?": {"notes": "It is shared.", "preview": "not the user's"}},
    }
    session = project.session().turn("Go")
    session.tool("AskUserQuestion", {"questions": questions}, "Answered", result)
    found = [([o.picked for o in c.options], c.answer) for c in exchanges(session)[0].choices]
    assert found == [([True, True], "or none"), ([], "In net.py\nIt is shared.")]


@pytest.mark.parametrize("tool", ["ask_user", "mcp__wiki__ask_question"])
def test_a_programs_output_is_no_answer(tool):
    assert after_call(tool, ASKED, "Nobody is there. Never ask again.").choices == ()


def test_what_a_plan_mode_writes_to_its_file_is_the_plan():
    arguments = {"file_path": "/home/me/.gemini/tmp/shop/1/plans/cap.md", "content": WHY}
    assert after_call("write_file", arguments, "").plan == WHY
    assert after_call("write_file", arguments | {"file_path": "cap.md"}, "").plan == ""


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "name"),
    [
        ("Read", {"file_path": "docs/plans/a.md"}, f"  1→# Plan\n  2→\n  3→{WHY}", "plans/a.md"),
        ("Read", {"file_path": "named.md"}, f"1\t{WHY}\n2\t```\n3\tcode\n4\t```", "named.md"),
        ("read", {"path": "plan.md"}, f'{WHY}\n```\n{{"body": "code"}}\n```', "plan.md"),
        ("bash", {"command": "cd docs && sed -n 1,90p SPEC.md"}, WHY, "/project/docs/SPEC.md"),
        ("bash", {"command": "gh issue view 12"}, f"title:\tA\nstate:\tOPEN\n--\n{WHY}", "#12"),
        ("bash", {"command": "gh issue view 12 --json body"}, json.dumps({"body": WHY}), "#12"),
        ("bash", {"command": "gh pr view 7 --comments"}, f"<!-- code -->{WHY}", "review of #7"),
        (
            "bash",
            {"command": "gh api repos/a/b/pulls/7/comments | jq '.[]'"},
            json.dumps({"diff_hunk": "code", "body": WHY}, indent=1),
            "review of #7",
        ),
        ("mcp__linear__get_issue", {"id": "NET-4"}, json.dumps({"description": WHY}), "NET-4"),
        ("WebFetch", {"url": "https://a.invalid/b/issues/3"}, WHY, "issue #3"),
    ],
)
def test_a_document_is_kept_under_its_name(tool, arguments, output, name):
    prompt = "See named.md and https://a.invalid/b/issues/3"
    (document,) = after_call(tool, arguments, output, prompt).asides
    assert document.speaker == "document" and document.name.endswith(name)
    assert document.text.removeprefix("# Plan\n\n") == WHY


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "README.md"}),
        ("Read", {"file_path": "plans.py"}),
        ("Grep", {"path": "docs/plan.md"}),
        ("bash", {"command": "gh api repos/a/b/issues/7/comments -f body=Fixed"}),
        ("WebFetch", {"url": "https://a.invalid/another/project/issues/3"}),
    ],
)
def test_other_output_is_not_kept(tool, arguments):
    assert after_call(tool, arguments, WHY).asides == ()


def test_a_long_plan_is_cut_to_its_opening_and_what_was_edited():
    steps = [f"Step {n} changes other_{n}, which needs many words to tell." for n in range(500)]
    text = "\n\n".join(["# Retries", *steps, "## retry_delay", WHY, *steps])
    short = excerpt(text, [Edit(path="net.py", at=0, added=("def retry_delay():",))])
    assert short.startswith("# Retries") and WHY in short and len(short) <= 3000


def test_work_from_a_plan_file_links_to_the_turn_that_wrote_it(project):
    project.commit("Start")
    planner = project.agent("Plan the retries.", "Saved.", {"plans/retry.md": WHY})
    session = project.session().turn("Carry out the plan.")
    session.tool("Read", {"file_path": str(project.root / "plans/retry.md")}, WHY)
    session.write("retry.py", RETRY)
    project.commit()
    project.loci("index")
    (memory, *_) = project.json("context", "retry.py:2")["memories"]
    assert [project.json("show", id)["memory"]["session"] for id in memory["links"]] == [planner]


def test_the_journal_has_the_files_that_were_read_but_no_excluded_text(project):
    project.commit("Start", {"hr/plan.md": "", "hr/pay.csv": "", "a.py": ""})
    project.git("config", "loci.excludePath", "hr/")
    session = project.session().turn("Look at @a.py", "Seen.")
    session.tool("Read", {"file_path": str(project.root / "hr/plan.md")}, WHY)
    session.tool("Bash", {"command": "cat hr/pay.csv /etc/hosts; login s3cr.et/value"}, "")
    project.loci("index")
    with Workspace(project.root) as workspace:
        stored = workspace.journal.exchange(exchanges(session)[0].id)
    assert (set(stored.read_paths), stored.asides) == ({"a.py", "hr/pay.csv", "hr/plan.md"}, ())


def test_continue_passes_over_an_interruption_and_a_local_command(project):
    session = project.session().turn(WHY).turn("[Request interrupted by user]")
    session.turn("<command-name>/login</command-name>").turn("please continue", "Done.")
    session.turn("Continue with the parser", "Next.")
    first, second = exchanges(session)
    assert said(first) == [("user", WHY), ("user", "please continue"), ("agent", "Done.")]
    assert second.prompt == "Continue with the parser"


def test_work_after_a_local_command_belongs_to_the_request_before_it(project):
    session = project.session().turn(WHY).write("a.py", RETRY)
    *before, result = session.path.read_text().splitlines(keepends=True)
    session.path.write_text("".join(before))
    session.turn("<command-name>/context</command-name>")
    session.path.write_text(session.path.read_text() + result)
    session.turn(
        "<command-name>/goal</command-name><command-args>pass all tests</command-args>", "Ok"
    )
    found = [(exchange.prompt, len(exchange.edits)) for exchange in exchanges(session)]
    assert found == [(WHY, 1), ("/goal pass all tests", 0)]


def test_a_comment_on_a_plan_is_the_users(project):
    footer = "If you need specific details from before exiting plan mode, read the transcript."
    prompt = f"Implement the following plan:\n\n{WHY}\n\n{footer}\n\nUser feedback on this plan: Ok"
    (exchange,) = exchanges(project.session().turn(prompt))
    assert (exchange.prompt, exchange.plan, exchange.steering) == ("", WHY, ("Ok",))


@pytest.mark.parametrize("lead", ["", "Another Claude session sent a message:\n"])
def test_a_teammates_report_carries_on_the_users_turn_and_a_task_opens_one(project, lead):
    message = lead + '<teammate-message teammate_id="ann">\n{}\n</teammate-message>'
    user, teammate = project.session().turn("Go", "Sent."), project.session()
    for session in (user, teammate):
        session.turn(message.format("One"), files={"a": session.id})
        session.record("user", message.format("Two"), origin={"kind": "peer"})
        session.write("b", session.id)
    (exchange,) = exchanges(user)
    assert [(a.speaker, a.name, a.text) for a in exchange.asides] == [
        ("subagent", "ann", "One"),
        ("subagent", "ann", "Two"),
    ]
    assert list(map(said, exchanges(teammate))) == [[("subagent", "One")], [("subagent", "Two")]]


def test_a_button_that_starts_other_work_opens_a_turn_without_the_user(project):
    button = "Fix the failing CI actions. I've attached the failure logs."
    session = project.session().turn(WHY, "Done.").turn(button, "Fixed.")
    assert said(exchanges(session)[1]) == [("program", button), ("agent", "Fixed.")]


def test_tabs_and_colour_codes_leave_plain_sentences(project):
    session = project.session().turn("It\tfails with \x1b[1;31mKeyError\x1b[0m:\n\tcode", "A\tb.")
    assert [text for _, text in said(exchanges(session)[0])] == [
        "It fails with KeyError:\n\tcode",
        "A b.",
    ]
