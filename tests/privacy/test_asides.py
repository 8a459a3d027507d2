"""What may leave: whose work it is, which words are cleared, and what a note may name."""

import random
import re

import pytest

from tests.support.code import RETRY, WHY_RETRY
from tests.support.team import memories, objects, texts

ASIDES = [
    (
        "I am interviewing at {0} because my manager blocks my promotion. What should I say?",
        "Tell {0} that you led the project, because it shows ownership.",
    ),
    (
        "Why does my landlord {0} keep raising the rent?",
        "Because the lease with {0} has no cap. Shall I draft a letter?",
    ),
    (
        "My doctor says that the {0} dose is wrong, and I must stop because it causes dizziness.",
        "Ask about {0} again, because the dose depends on weight.",
    ),
]


def share(project):
    project.git("push", "-q", "origin", "HEAD")
    project.loci("index")
    project.loci("sync")


def commit_as_bob(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "Security update", "--author", "Bob <bob@example.invalid>")


def test_a_dropped_edit_is_not_published_with_a_teammates_line(team, alice):
    alice.agent("Bump requests for my zebra scraper.", files={"needs.txt": "requests==2.32.3\n"})
    commit_as_bob(alice)
    share(alice)
    assert b"zebra" not in objects(team.remote)
    assert "zebra" in alice.loci("search", "zebra").stdout


def test_loci_author_names_the_users_other_addresses(team, alice):
    alice.git("config", "loci.author", "BOB@*")
    alice.agent("Bump requests for my zebra scraper.", files={"needs.txt": "requests==2.32.3\n"})
    commit_as_bob(alice)
    share(alice)
    assert [memory.files_touched for memory in memories(team.remote).values()] == [("needs.txt",)]


def test_work_that_a_teammate_committed_keeps_its_own_author(team, alice):
    alice.agent(WHY_RETRY, files={"retry.py": RETRY})
    commit_as_bob(alice)
    share(alice)
    assert [memory.author for memory in memories(team.remote).values()] == ["Test User"]


@pytest.mark.parametrize(
    ("path", "line"),
    [("b.py", "from pathlib import Path\n"), (".gitignore", ".env\n"), ("b.py", "DEBUG = True\n")],
)
def test_a_stock_line_does_not_publish_a_discarded_session(team, alice, path, line):
    alice.agent("Scrape zebra prices for my side project.", files={"zoo.py": RETRY, path: line})
    alice.git("clean", "-qfd")
    alice.commit("Tidy", {path: line})
    share(alice)
    assert b"zebra" not in objects(team.remote)


def test_names_of_ignored_and_outside_files_stay_home(team, alice):
    alice.commit("Ignore", {".gitignore": "private/\n.env\n", "private/okapi.csv": "1\n"})
    alice.agent(
        "Retry because zebra-deal.md, okapi.csv, .env and ~/Documents/gnu.pdf say that calls drop.",
        files={"private/tapir/zebra-deal.md": "call legal\n" * 50, "retry.py": RETRY},
    )
    alice.commit("Retry")
    share(alice)
    (memory,) = memories(team.remote).values()
    assert memory.files_touched == ("retry.py",)
    assert not re.search(rb"tapir|zebra|okapi|gnu\.pdf", objects(team.remote))


def test_the_bare_name_of_an_edited_outside_file_stays_home(team, alice):
    files = {"retry.py": RETRY, "../zebra-diary.md": "Dear diary\n"}
    alice.agent("Retry because zebra-diary.md says that calls drop.", files=files)
    alice.commit("Retry")
    share(alice)
    assert texts(team.remote) == {"Retry"} and b"zebra" not in objects(team.remote)


def test_an_aside_inside_a_request_stays_home(team, alice):
    prompt = "By the way, I am quitting because Zebracorp pays more. Zebracorp starts in May. "
    alice.agent(prompt + WHY_RETRY, files={"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert len(memories(team.remote)) == 1
    assert b"Zebra" not in objects(team.remote) and b"quitting" not in objects(team.remote)


@pytest.mark.parametrize(
    "question", ["Which is better paid, Zebracorp or Okapi?", "My landlord Zebra wants a retry."]
)
def test_talk_that_only_ends_by_offering_the_work_stays_home(team, alice, question):
    session = alice.session()
    session.turn(question, "Zebracorp pays more. Shall I add the retry attempts now?")
    session.turn("yes", files={"retry.py": RETRY})
    alice.commit()
    share(alice)
    assert len(memories(team.remote)) == 1
    assert b"Zebra" not in objects(team.remote)


@pytest.mark.parametrize(
    ("aside", "files"),
    [
        ("Übrigens, ich wechsle zu Zebracorp.", {}),
        ("ところで、Zebracorp に転職します。", {}),
        ("In my other repo, stop using Zebracorp because its audit failed.", {}),
        ("I am quitting because Zebracorp pays more.", {}),
        ("Also write to Zebracorp, because they pay more.", {"private/note.md": "Hello there\n"}),
    ],
)
def test_an_aside_and_the_answer_to_it_stay_home(team, alice, aside, files):
    alice.commit("Ignore", {".gitignore": "private/\n"})
    reply = "Zebracorp is a good choice because it is growing."
    alice.agent(f"{WHY_RETRY} {aside}", reply, files={"retry.py": RETRY, **files})
    alice.commit("Retry")
    share(alice)
    assert texts(team.remote) == {WHY_RETRY}
    assert b"Zebra" not in objects(team.remote)


def test_boilerplate_does_not_link_a_dropped_script_to_a_teammates(team, alice):
    script = """
        logger = logging.getLogger(__name__)
        def main():
            parser = argparse.ArgumentParser()
            args = parser.parse_args()
            logging.basicConfig(level=logging.INFO)
            %s(args)
        if __name__ == "__main__":
            sys.exit(main())
    """
    alice.agent("Scrape zebra prices.", files={"cli.py": script % "scrape"})
    alice.write("cli.py", script % "migrate")
    commit_as_bob(alice)
    share(alice)
    assert b"zebra" not in objects(team.remote)


def test_an_excluded_file_that_a_command_does_not_spell_stays_home(team, alice):
    alice.git("config", "loci.excludePath", "hr/pay")
    alice.commit("Pay", {"hr/pay/all.csv": "amount 1\n"})
    session = alice.session().turn("Raise the pay of Zebra because she may leave.")
    session.bash("sed -i s/1/5/ hr/*/all.csv").bash("git commit -am Raise")
    share(alice)
    assert b"Zebra" not in objects(team.remote)


@pytest.mark.parametrize(
    "name",
    [
        "`private/zebra list.md`",
        "Zebra Q3.xlsx",
        '"~/Documents/my zebra.pdf"',
        "zebra.xlsx",
        "../zebra/a.txt",
    ],
)
def test_private_names_with_spaces_or_no_file_on_disk_stay_home(team, alice, name):
    alice.commit("Ignore", {".gitignore": "private/\n*.xlsx\n", "Zebra Q3.xlsx": "1\n"})
    reply = f"Why retry.py: Calls drop at times, and must be sent again. See {name}."
    alice.agent(f"Retry because {name} says so.", reply, {"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert b"Calls drop" in objects(team.remote)
    assert b"zebra" not in objects(team.remote).lower()


@pytest.mark.parametrize(
    ("question", "prompt"),
    [
        ("What is the database password?", "gooseberry"),
        ("Please paste the API token.", "Gooseberry7x"),
        ("", "Retry. The creds are deploy:Gooseberry3IsComing."),
        ("", "Retry.\n\n| user | password |\n|---|---|\n| ops | gooseberry |"),
        ("", "The password (same as last time, the one Jo set) is gooseberry."),
    ],
)
def test_a_password_that_the_reply_repeats_stays_home(team, alice, question, prompt):
    value = re.search(r"(?i)gooseberry\w*", prompt)[0]
    session = alice.session().turn("Connect to staging.", question)
    reply = f"Why retry.py: The login is refused at first, for a while. It is {value}."
    session.turn(prompt, reply, {"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert b"is refused at first" in objects(team.remote)
    assert b"ooseberry" not in objects(team.remote)


@pytest.mark.parametrize("seed", range(4))
def test_no_word_of_an_aside_or_of_excluded_or_discarded_work_leaves(team, alice, seed):
    dice = random.Random(seed)
    alice.git("config", "loci.excludePath", "hr")
    session, marks = alice.session(), []
    steps = ["aside", "excluded", "discarded", "work", "commit"] * 2
    dice.shuffle(steps)
    for number, step in enumerate([*steps, "aside", "work", "commit", "aside"]):
        mark = "".join(dice.choices("bcdfghjklmnpqrstvwxz", k=9))
        prompt, reply = (text.format(mark) for text in dice.choice(ASIDES))
        if step == "work":
            request = dice.choice([WHY_RETRY, "Add retries.", "Fix it.", "continue"])
            code = RETRY.replace("call", f"call{number}")
            session.turn(request, "Added retry.", {f"retry{number}.py": code})
        elif step == "commit":
            alice.commit("Retry")
            share(alice)
        else:
            marks.append(mark)
            path = {"excluded": "hr/pay.py", "discarded": "draft.py"}.get(step)
            session.turn(prompt, reply, {path: f"{mark} = {number}\n"} if path else None)
            if path:
                (alice.root / path).unlink()
    share(alice)

    sent = objects(team.remote).decode(errors="replace").lower()
    words = [*marks, "interview", "promotion", "landlord", "lease", "doctor", "dizziness"]
    assert [word for word in words if re.search(rf"\b{word}", sent)] == []
    assert len(memories(team.remote)) == 3
