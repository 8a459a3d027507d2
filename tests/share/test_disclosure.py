"""What may leave: whose work it is, which talk goes along, and what a note may name."""

import random
import re

import pytest
from msgspec.structs import replace

from gitmem.cache.cache import EVERY_STATUS
from gitmem.store.records import Anchor, KeyedRecord, MemoryRecord
from gitmem.workspace import Workspace
from tests.support.code import RETRY, WHY_RETRY
from tests.support.team import memories, objects, remember, texts

ON_TOPIC = (
    "Why do uploads fail during deploys?",
    "The upstream drops requests because its pods restart.",
)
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
    assert b"zebra" in objects(team.remote)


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


def test_talk_about_a_change_is_shared_when_it_comes_afterwards(team, alice):
    session = alice.session().turn(WHY_RETRY, files={"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    session.turn(*ON_TOPIC)
    share(alice)
    assert b"pods restart" in objects(team.remote)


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
    assert "because [file], [file], .env and [file] say" in memory.exchange_core
    assert b"tapir" not in objects(team.remote)


def test_the_bare_name_of_an_edited_outside_file_stays_home(team, alice):
    files = {"retry.py": RETRY, "../zebra-diary.md": "Dear diary\n"}
    alice.agent("Retry because zebra-diary.md says that calls drop.", files=files)
    alice.commit("Retry")
    share(alice)
    assert texts(team.remote) == {"Retry because [file] says that calls drop."}


def test_an_aside_inside_a_request_stays_home(team, alice):
    prompt = "By the way, I am quitting because Zebracorp pays more. Zebracorp starts in May. "
    alice.agent(prompt + WHY_RETRY, files={"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert texts(team.remote) == {WHY_RETRY}
    assert b"Zebra" not in objects(team.remote)


def test_a_yes_shares_the_offer_that_it_takes_up(team, alice):
    session = alice.session()
    session.turn("Why is checkout flaky?", "Pods restart at noon. Shall I paper over it?")
    session.turn("yes", files={"retry.py": RETRY})
    alice.commit()
    share(alice)
    assert b"Pods restart" in objects(team.remote)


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


@pytest.mark.parametrize(
    ("offer", "answer", "is_shared"),
    [
        ("Should I add jitter too?", "No, jitter upsets the Zebra gateway.", True),
        ("I could add jitter to the calls. Shall I?", "Nah, it upsets the Zebra gateway.", True),
        ("Should I add jitter too?", "No, I see Zebra at three.", False),
        ("Shall I update private/pay.csv too?", "No, Zebra has not approved it.", False),
    ],
)
def test_a_no_is_shared_only_if_it_is_about_the_offer(team, alice, offer, answer, is_shared):
    alice.commit("Ignore", {".gitignore": "private/\n"})
    session = alice.session().turn(WHY_RETRY, f"Added retry. {offer}", {"retry.py": RETRY})
    session.turn(answer, "Understood.")
    alice.commit("Retry")
    share(alice)
    assert (b"Zebra" in objects(team.remote)) == is_shared


def test_a_question_that_names_the_changed_symbol_is_shared(team, alice):
    session = alice.session().turn("Add it.", files={"a.py": RETRY.replace("retry", "send_again")})
    session.turn("Why three in send_again?", "Because the broker restarts twice in a deploy.")
    alice.commit()
    share(alice)
    assert b"broker restarts" in objects(team.remote)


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
    alice.agent(f"Retry because {name} says that calls drop.", files={"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert b"calls drop" in objects(team.remote)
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
    session.turn(prompt, f"Added retry because {value} is refused at first.", {"retry.py": RETRY})
    alice.commit("Retry")
    share(alice)
    assert b"is refused at first" in objects(team.remote)
    assert b"ooseberry" not in objects(team.remote)


def test_sync_applies_the_rules_to_older_notes(team, alice, bob):
    remember(bob, "Bob's own note.")
    bob.loci("sync")
    alice.commit("Ignore", {".gitignore": "private/\n"})
    session = alice.session().turn(*(text.format("Zebracorp") for text in ASIDES[0]))
    session.turn(WHY_RETRY, files={"retry.py": RETRY, "private/okapi.md": "call legal\n"})
    own = alice.commit("Retry")
    alice.agent("Bump requests for my tapir scraper.", files={"needs.txt": "requests==2.32.3\n"})
    commit_as_bob(alice)
    alice.loci("index")
    with Workspace(alice.root) as workspace:
        # What the first release wrote of these three exchanges.
        aside, work, bump = (
            next(r for _, r in workspace.cache.records(m.id) if isinstance(r, MemoryRecord))
            for m in sorted(workspace.cache.newest(EVERY_STATUS), key=lambda m: m.created_at)
        )
        borrowing = replace(
            work,
            exchange_core=f"{work.exchange_core} I am interviewing at Zebracorp.",
            files_touched=("private/okapi.md", "retry.py"),
            clock=work.clock + 1,
            rules=0,
        )
        head, blob = alice.git("rev-parse", "HEAD", "HEAD:needs.txt").split()
        anchor = Anchor(
            id=bump.id, commit=head, path="needs.txt", start_line=1, end_line=1, at=bump.created_at
        )
        older = [
            KeyedRecord(own, aside),
            KeyedRecord(own, borrowing),
            KeyedRecord(head, bump),
            KeyedRecord(blob, anchor),
        ]
        workspace.notes.add(older, "Link memories to commits")
    share(alice)

    sent = objects(team.remote).lower()
    assert [word for word in (b"zebra", b"okapi", b"tapir", bump.id.encode()) if word in sent] == []
    assert texts(team.remote) == {work.exchange_core, "Bob's own note."}
    assert {aside.exchange_core, bump.exchange_core} <= texts(alice)
    again = alice.json("sync")
    assert (again["sent"]["records"], again["withheld"]) == (0, 0)
    assert again["notices"] == ["older memories kept home, as they do not explain their commit: 2"]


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
    assert [word for word in words if word in sent] == []
    assert len(memories(team.remote)) == 3
