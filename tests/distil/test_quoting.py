import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.distil.details import MAX_CONTEXT
from gitmem.distil.passages import passage_at
from gitmem.distil.reasons import reason_from_commit
from gitmem.distil.summary import MAX_CORE, distil
from gitmem.model import Choice, CommitCall, Edit, Exchange, Option, Symbol
from gitmem.talk.conversation import Source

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
        "Add jitter to the upload retries. "
        "Clients retried in lockstep because the backoff was fixed."
    )


@pytest.mark.parametrize("assent", ["yes do it", "ok, go ahead", "Sounds good!", "ja"])
def test_assent_resolves_to_the_proposal_and_its_problem(assent):
    proposal = turn(
        "why do uploads stall after an outage?",
        "Uploads stall because every client retries at the same moment.\n\n"
        "Want me to add jitter to the retry backoff?",
    )
    assert core(proposal, turn(assent, "Done!", code=RETRY)) == (
        "Add jitter to the retry backoff. "
        "Uploads stall because every client retries at the same moment."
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
        "Add Jitter To Upload Retries. "
        "After an outage all clients retry together and the server crashes again."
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
    assert core(*talk, turn(request, "Done.", code=RETRY)).endswith(f"a counter. {motive}.")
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
        "Add jitter to the upload backoff. Upload retries never slept, so they flooded the server."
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


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Add jitter.", "Add jitter."),
        ("ok, can you add jitter?", "Add jitter."),
        ("Add thumbnails.", "Changed src/net/upload.py."),
        ("Add jitter?", "Changed src/net/upload.py."),
        ("Fix it.", "Changed src/net/upload.py."),
    ],
)
def test_a_terse_request_names_the_work_if_the_code_has_its_word(prompt, expected):
    assert core(turn(prompt, "Done!", code=RETRY)) == expected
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
        "Allow 60 seconds of leeway. The cause is clock skew: the auth server runs ahead."
    )


OFFER = turn(
    "is the upload retry safe?",
    "Retries could flood the server because the backoff is fixed.\n\n"
    "Do you want me to add jitter to the retry backoff?",
)


@pytest.mark.parametrize("refusal", ["no, this is fine.", "Nope.", "leave it.", "that's fine."])
def test_a_declined_offer_is_no_decision(refusal):
    text = core(OFFER, turn(f"{refusal} Document the upload retries", "Done.", code=RETRY))
    assert "Document the upload retries." in text
    assert "jitter" not in text
    assert "flood" not in text


def test_an_offer_that_got_no_answer_is_no_decision():
    request = "Rename the chunk argument of retry_upload to part"
    assert "jitter" not in core(OFFER, turn(request, "Done.", code=RETRY))


def test_options_that_were_not_chosen_are_left_out():
    options = turn(
        "uploads are flaky",
        "Options:\n1. Sleep with jitter, so that upload retries spread out.\n"
        "2. Queue each upload chunk, so that retries never overlap.",
    )
    text = core(options, turn("the first one", "Done.", code=RETRY))
    assert "spread out" in text
    assert "Queue" not in text


def test_a_refused_plan_does_not_read_as_adopted():
    refused = turn(
        "how do we stop the upload flood?",
        plan="# Queue every upload chunk",
        steering=("no, a queue needs a broker",),
    )
    memory = draft(refused)
    assert memory is None or "Queue every" not in memory.exchange_core


def test_the_subject_of_an_unrelated_commit_is_left_out():
    exchange = turn("go on", "Upload retries now sleep with jitter.", code=RETRY)
    assert "invoice" not in core(exchange, commits=("Add upload of stuck invoice totals",))


@pytest.mark.parametrize(
    "talk",
    [
        "Never mind, we'll look at the upload retries later.",
        "The upload retries were slow. This means:\n```\nsleep(1)\n```",
        "Now update the upload retries so the backoff has jitter:",
        "The upload retry failed, so let me check the backoff.",
        "All 12/12 upload retry tests pass because of the jitter.",
        "The upload retry needs a second pass because it moved, so I'm re-reading the backoff.",
        "Updated:\n- the upload backoff so that retries have jitter",
        "The retry wiring is in upload.py, where the backoff cannot be missed.",
        "We could also cap the upload backoff, so that retries end.",
        "Next steps:\n- Cap the upload backoff, so that retries end",
    ],
)
def test_process_talk_stubs_and_suggestions_are_no_reasons(talk):
    request = "Add jitter to the upload backoff."
    text = core(turn(request, talk, code=RETRY))
    assert text.removesuffix(" The upload retries were slow.") == request


def test_a_request_with_its_reason_takes_the_place_of_a_bare_subject():
    request = "Slow the upload retries, because the server maps 1:1 to workers."
    message = "Slow the retries\n\nThe upload backoff was too short."
    text = core(turn(request, "Done.", code=RETRY), commits=(message,))
    assert request in text
    assert "Slow the retries." not in text


def test_planning_doing_and_committing_give_three_different_memories():
    title = "Add jitter to upload retries"
    planned = turn("plan the upload fix", plan=f"# {title}")
    done = turn("", "Done.", code=RETRY, plan=f"# {title}")
    committed = turn("commit", "Done.", commit_calls=(CommitCall(at=1, message=title),))
    assert core(planned) == f"Planned: {title}."
    assert core(planned, done, commits=(title,)) == f"{title}."
    assert core(planned, done, committed, commits=(title,)) == f"Committed: {title}."


def test_a_why_line_is_the_reason_in_the_core_too():
    reply = "Why other.py: not changed here\nWhy upload.py: the vendor bans clients in lockstep"
    assert core(turn("add jitter to the upload backoff", "Done.", reply, code=RETRY)) == (
        "Add jitter to the upload backoff. The vendor bans clients in lockstep."
    )


def test_a_commit_body_is_given_though_it_has_no_word_of_the_code():
    message = "Cap the delay\n\nThe gateway closes idle sockets after fifty seconds."
    reason = reason_from_commit(message, passage_at("net.py", ["MAX_DELAY = 47"], 1, ()))
    assert "The gateway closes idle sockets" in reason.text


FLAKY = "The upload backoff had no jitter, so the retry check failed now and then."
SQUASH = f"Add upload retries (#7)\n\n* Add upload retries\n\n* {{}}\n\n{FLAKY}"


@pytest.mark.parametrize(
    ("message", "is_given_for_the_code"),
    [
        (SQUASH.format("fix: seed the dice in e2e tests"), False),
        (SQUASH.format("test(net): seed the dice"), False),
        (SQUASH.format("fix: add jitter, and tests"), True),
        (SQUASH.format("fix: a race found by flaky tests"), True),
        (
            "Add upload retries\n\nThe e2e test had no jitter in its upload backoff, so it hung.",
            False,
        ),
        ("Add upload retries\n\nWhen tests run, the upload backoff has no jitter and hangs.", True),
    ],
)
def test_what_is_said_of_tests_explains_only_tests(message, is_given_for_the_code):
    def is_given(path):
        return "no jitter" in reason_from_commit(message, passage_at(path, RETRY, 2, ())).text

    assert is_given("tests/test_upload.py")
    assert is_given("src/upload.py") == is_given_for_the_code


@pytest.mark.parametrize(
    "said",
    [
        ("Uploads fail because the locale is unset.", "I was wrong. {}", "Done."),
        ("Uploads fail because the locale is unset. Scratch that. {}",),
    ],
)
def test_a_cause_that_was_taken_back_is_left_out(said):
    cause = "The real cause is that the upload backoff has no jitter."
    text = core(turn("fix the upload retries", *(s.format(cause) for s in said), code=RETRY))
    assert cause in text
    assert "locale" not in text


def test_options_that_are_still_open_are_no_part_of_the_work():
    reply = "Two options:\n1. Queue each upload chunk\n2. Cap the upload retries\n\nWhich one?"
    text = core(turn("add jitter to the backoff", reply, code=RETRY))
    assert text == "Add jitter to the backoff."


def test_a_guess_stays_a_guess():
    prompt = "ok so I think the upload retries fail because the backoff is fixed"
    assert core(turn(prompt, "Done.", code=RETRY)).startswith("I think the upload retries fail")


def test_a_wrapper_in_an_older_journal_is_not_the_users_words():
    wrapper = (
        "<system_instruction>Upload retries run here because it is an app.</system_instruction>"
    )
    exchange = turn(f"{wrapper}\nAdd jitter to the upload backoff.", "Done.", code=RETRY)
    assert core(exchange) == "Add jitter to the upload backoff."


@pytest.mark.parametrize(
    ("small_talk", "request_", "reason"),
    [
        (
            "Salut, j'ai relu le projet hier.",
            "Attends 35 secondes au plus.",
            "C'est utile parce que le proxy coupe la ligne.",
        ),
        (
            "Olá, ontem li o projeto todo.",
            "Espere no máximo 35 segundos.",
            "O proxy fecha a ligação, porque fica ociosa.",
        ),
        (
            "Cześć, wczoraj czytałem projekt.",
            "Czekaj najwyżej 35 sekund.",
            "Trzeba tak, ponieważ proxy zrywa połączenie.",
        ),
        (
            "おはようございます。昨日は設計書を読みました。",
            "待機時間を35秒に制限してください。",
            "プロキシが接続を切断するためです。",
        ),
        (
            "어제 설계 문서를 읽었어요.",
            "대기 시간을 35초로 줄여 주세요.",
            "프록시가 연결을 끊기 때문입니다.",
        ),
    ],
)
def test_small_talk_displaces_neither_the_request_nor_the_reason(small_talk, request_, reason):
    text = core(turn(f"{small_talk} {request_} {reason}", code=("sleep(min(delay, 35))",)))
    assert request_ in text
    assert reason in text
    assert small_talk not in text


def test_a_picked_option_is_named_before_its_description():
    why = "Needs no server, because each worker has its own clock."
    options = (Option(label="Local jitter", description=why, picked=True),)
    choices = (Choice(at=0, question="Which way?", options=options),)
    exchange = turn("Spread the upload retries.", code=RETRY, choices=choices)
    assert core(exchange).endswith(f"Local jitter. {why}")


def test_a_passage_that_names_the_symbol_beats_one_that_names_other_code():
    message = (
        "Tidy the senders\n\nThe linter wants it.\n\n"
        "plan_download: dropped the redundant jitter from the backoff sleep; the retries of a "
        "chunk failed with it.\n\n"
        "retry_upload: the sleep keeps its backoff and jitter."
    )
    symbol = Symbol(
        name="retry_upload",
        kind="function",
        start_line=1,
        end_line=2,
        lead_line=1,
        signature="",
        fingerprint="",
    )
    passage = passage_at("net.py", RETRY, 2, [symbol])
    assert "retry_upload:" in reason_from_commit(message, passage).text
