import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.distillers.base import Source
from gitmem.distillers.heuristic import MAX_CORE, distil
from gitmem.distillers.heuristic.details import MAX_CONTEXT
from gitmem.model import CommitCall, Edit, Exchange
from gitmem.text.sentences import sentences, shorten

RETRY = ("def retry_upload(chunk):", "    sleep(backoff + jitter)  # upload retries")


def turn(prompt, *replies, code=(), path="src/net/upload.py", **fields):
    edits = (Edit(path=path, at=1, added=code),) if code else ()
    fields |= {"prompt": prompt, "replies": replies, "edits": edits}
    return Exchange(id="e", harness="claude", session="s", started_at=0, ended_at=2, **fields)


def draft(*exchanges, commits=()):
    return distil(Source(exchange=exchanges[-1], earlier=exchanges[:-1], commit_messages=commits))


def core(*exchanges, **options):
    return draft(*exchanges, **options).exchange_core


def test_the_request_and_its_cause_win_over_status_lines():
    exchange = turn(
        "ok, can we add jitter to the upload retries please?",
        "Let me look at the uploader.",
        "Done! All tests pass. Here's a summary:\n\n"
        "**Root cause:** Clients retried in lockstep because the `backoff` was fixed.",
        code=RETRY,
    )
    assert core(exchange) == (
        "Clients retried in lockstep because the backoff was fixed. "
        "Add jitter to the upload retries."
    )


@pytest.mark.parametrize("assent", ["yes do it", "ok, go ahead", "Sounds good!", "ja"])
def test_assent_resolves_to_the_proposal_and_its_problem(assent):
    proposal = turn(
        "why do uploads stall after an outage?",
        "Uploads stall because every client retries at the same moment.\n\n"
        "Want me to add jitter to the retry backoff?",
    )
    assert core(proposal, turn(assent, "Done!", code=RETRY)) == (
        "Uploads stall because every client retries at the same moment. "
        "Add jitter to the retry backoff."
    )


def test_a_choice_takes_only_the_entries_that_it_names():
    review = turn(
        "/review",
        "1. The upload chunk size is wrong because it ignores the retry header.\n"
        "2. Upload retries never sleep, so they flood the server.\n"
        "3. The upload log leaks the chunk name.",
    )
    text = core(review, turn("fix 2", "Done.", code=RETRY))
    assert "flood the server" in text
    assert "header" not in text


def test_steering_is_user_speech():
    steering = ("no, use jitter, because a fixed backoff makes clients retry together",)
    assert "retry together" in core(turn("fix the uploads", "Done.", code=RETRY, steering=steering))


def test_a_plan_gives_its_title_and_context():
    plan = (
        "# Plan: Add Jitter To Upload Retries\n\n## Context\n\n"
        "After an outage all clients retry together and the server crashes again.\n\n"
        "## Verification\n\nRun the suite so that nothing breaks."
    )
    assert core(turn("", "All done.", code=RETRY, plan=plan)) == (
        "After an outage all clients retry together and the server crashes again. "
        "Add jitter to upload retries."
    )


def test_a_commit_message_counts_only_where_it_speaks_of_this_work():
    message = (
        "fix: tidy invoices and uploads\n\n"
        "Invoice totals were wrong because cents were rounded twice.\n\n"
        "Upload retries need jitter, because a fixed\nbackoff overloaded the server."
    )
    exchange = turn("add jitter to the upload backoff", "Done.", code=RETRY)
    text = core(exchange, commits=(message,))
    assert "a fixed backoff overloaded the server." in text
    assert "cents" not in text


def test_what_a_change_achieves_stays_after_it():
    benefit = "This prevents retries from failing together."
    exchange = turn("add jitter to the upload backoff", f"Done.\n\n{benefit}", code=RETRY)
    assert core(exchange) == f"Add jitter to the upload backoff. {benefit}"


def test_the_motive_may_lie_some_exchanges_back():
    motive = "Upload retries flood the server because the backoff has no jitter"
    request = "add a sleep to retry_upload with random jitter, a cap, a floor, a seed and a counter"
    talk = [turn(f"{motive}, can we fix that?", "Yes."), turn("where is it called?", "In main.")]
    assert core(*talk, turn(request, "Done.", code=RETRY)).startswith(f"{motive}. Add a sleep")
    other = turn("Invoice totals are wrong because cents are rounded twice.", "Yes.")
    assert "cents" not in core(other, talk[1], turn(request, "Done.", code=RETRY))


def test_only_the_exchange_that_began_a_commit_takes_its_subject():
    commits = ("Spread upload retries with jitter",)
    first = turn("the upload retries need some jitter", "Done.", code=RETRY)
    second = turn("rename the sleep argument to backoff", "Done.", code=RETRY)
    assert core(first, second, commits=commits) == "Rename the sleep argument to backoff."
    assert "Spread upload retries" in core(turn("go on", "Done.", code=RETRY), commits=commits)


def test_a_quoted_review_comment_is_read_as_prose():
    fault = "The upload backoff is wrong because every chunk sleeps equally long."
    prompt = f'I got this feedback for upload.py "{fault} Consider some jitter." Please fix'
    assert core(turn(prompt, "Done.", code=RETRY)).startswith(fault)


def test_list_entries_lose_their_file_names_and_inventories_are_no_reasons():
    reply = (
        "- `upload.py` (line 3) - Upload retries never slept, so they flooded the server\n"
        "- `retry_upload(chunk)` - sends a chunk again, allowing the backoff to grow"
    )
    assert core(turn("add jitter to the upload backoff", reply, code=RETRY)) == (
        "Upload retries never slept, so they flooded the server. Add jitter to the upload backoff."
    )


def test_a_wish_that_changed_nothing_does_not_read_as_done():
    exchange = turn("can we resume uploads from a hook?", "Hooks cannot reach the network.")
    assert core(exchange).startswith("Can we resume uploads from a hook? Hooks cannot")


def test_a_sentence_that_points_back_brings_its_antecedent():
    reply = "The upload backoff was a constant. This caused every retry to land in the same second."
    assert reply in core(turn("add jitter to the retry sleep", reply, code=RETRY))


@pytest.mark.parametrize(
    ("prompt", "reply", "reason"),
    [
        ("The parser crashes. Fix it.", "Fixed. The loop read a token too early.", "too early"),
        ("@src/app.py should use pathlib since we support Windows", "ok", "support Windows"),
        ("Set RETRIES = 5, the vendor blocks the sixth call;", "Updated.", "the sixth call"),
        ("Исправь загрузку файлов", "Файл читается частями, чтобы хватало памяти.", "памяти"),
        (" " * 5000 + "x\nRetry uploads because the link drops", "Done.", "link drops"),
    ],
)
def test_a_short_exchange_keeps_its_reason(prompt, reply, reason):
    assert reason in core(turn(prompt, reply, code=RETRY))


def test_a_question_keeps_its_answer():
    exchange = turn("why is the queue in SQLite?", "Good question. It has to survive a reboot.")
    assert core(exchange) == "Why is the queue in SQLite? It has to survive a reboot."


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("/clear", ""),
        ("push it", "Pushed to origin."),
        ("thanks", "You're welcome!"),
        ("谢谢", "好的。"),
    ],
)
def test_chores_leave_no_memory(prompt, reply):
    assert draft(turn(prompt, reply)) is None


def test_a_change_is_remembered_even_if_nothing_was_said():
    assert core(turn("yes do it", "Done!", code=RETRY)) == "Changed src/net/upload.py."
    call = CommitCall(at=1, commit="1a2b3c4", message="Spread upload retries with jitter")
    assert core(turn("commit", "Committed.", commit_calls=(call,))) == f"{call.message}."


@pytest.mark.parametrize(
    ("problem", "answer", "assent", "cause"),
    [
        (
            "上传为什么总是失败？",
            "因为所有客户端同时重试，导致服务器过载。建议添加随机延迟。",
            "好的，继续",
            "同时重试",
        ),
        (
            "アップロードが失敗します。",
            "全端末が同時に再試行するため、過負荷になります。",
            "はい、お願いします",
            "同時に再試行",
        ),
    ],
)
def test_chinese_and_japanese(problem, answer, assent, cause):
    assert cause in core(turn(problem, answer, code=RETRY))
    text = core(turn(problem, answer), turn(assent, "完成。", code=RETRY))
    assert cause in text
    assert assent[3:] not in text


def test_a_language_without_cues_keeps_the_request():
    request = "Bitte wiederhole fehlgeschlagene Uploads, weil das Netz oft abbricht."
    assert request in core(turn(request, "Erledigt.", code=RETRY))


def test_pasted_output_and_markup_are_not_sentences():
    text = (
        "$ make test\napp.py:12: boom\n2026-01-05 10:00 ERROR boom\n```\nfenced words\n```\n"
        "- ✅ **Kept** the [link](x.html) and `a_b` (`app.py:3-9`), e.g. this. Next."
    )
    assert [s.text for s in sentences(text, 9)] == ["Kept the link and a_b, e.g. this.", "Next."]


def test_a_long_sentence_loses_asides_and_then_clauses():
    text = "The cache (which is old) drops entries too early, and nobody is told about it"
    assert shorten(text, 45) == "The cache drops entries too early"


def test_the_context_holds_what_the_core_leaves_out():
    reply = "Added jitter to spread the load.\n\nSee `MAX_DELAY`, which is 30 seconds."
    prompt = "uploads crash after an outage\n```\nTimeoutError: no slot free\n```"
    context = draft(turn(prompt, reply, code=RETRY)).specific_context
    assert "TimeoutError: no slot free" in context
    assert "MAX_DELAY" in context


def test_rooms_recur():
    first = draft(turn("fix the race on the upload lock", "Done.", code=RETRY))
    second = draft(
        turn("a deadlock breaks parallel sends, fix it", code=RETRY, path="src/net/b.py")
    )
    assert first.rooms == second.rooms
    assert [room.room_key for room in first.rooms] == ["src-net", "concurrency", "bug-fix"]


PIECES = [
    "\n",
    "- ",
    "1. ",
    "# ",
    "**",
    "`",
    "|",
    ":",
    " because ",
    "This ",
    "word ",
    "原因",
    ". ",
    "(",
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=9), max_size=150).map("".join)


@given(TEXT, TEXT, TEXT)
def test_any_text_gives_a_bounded_memory(prompt, reply, other):
    exchange = turn(prompt, reply, code=RETRY, plan=other)
    memory = draft(turn(other, reply), exchange, commits=(other,))
    assert 0 < len(memory.exchange_core) <= MAX_CORE
    assert len(memory.specific_context) <= MAX_CONTEXT
    assert 1 <= len(memory.rooms) <= 3


@pytest.mark.parametrize("offer", ["I suggest we allow", "I can allow", "We could allow"])
def test_a_yes_to_a_short_answer_keeps_its_cause_whatever_the_code_calls_things(offer):
    diagnosis = turn(
        "Users get logged out randomly, can you look?",
        f"The cause is clock skew: the auth server runs ahead. {offer} 60 seconds of leeway.",
    )
    agreed = turn("yes please", "Done!", code=("return token.exp + 60 > now()",))
    assert core(diagnosis, agreed, commits=("Fix auth",)) == (
        "Users get logged out randomly. The cause is clock skew: the auth server runs ahead. "
        "Allow 60 seconds of leeway."
    )
