"""The stricter rules, for text that is bound for the notes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model import Exchange
from gitmem.redact import MARK, Redactor
from tests.redact.test_secrets import HARMLESS
from tests.support.secrets import FAKE_SECRETS
from tests.support.typed_secrets import PERSONAL, TYPED

redactor = Redactor()

ORDINARY = """\
The password is stored in the keyring because files leak.
The password is usually too short, so the form refuses it.
The password is case sensitive.
Hash the password with argon2id, not sha256.
The password reset link is valid for 30min.
The passphrase is never written to the log.
Das Passwort ist abgelaufen, weil es zu alt war.
パスワードを bcrypt でハッシュ化する。
Sign in with Google/GitHub because users asked for it.
Fix the login bug from commit 3f786850e387550fdab836ed7e6dc881de23001b.
The cache key is 8f8e7d6c5b4a39281706f5e4d3c2b1a1 for every build.
Count tokens with claude-sonnet-4-20250514 because it is the default.
The auth helper is signUpAndGetSession, see package.json#L77.
Export the key as certificate.p12 and set a password.
Run go test -tags=e2e -timeout=30m and mkdir -p build2/out.
Run docker run -p 8080:80 -u 1000:1000 -w /app node:22 to see it.
It fails on http://127.0.0.1:5820/api/runs/5ccae1ed-9141-4b12-bf67-d98f45a57fa5/assign
See https://github.com/a/b/commit/3f786850e387550fdab836ed7e6dc881de23001b for the fix.
Redirect to /sign-in?redirectTo={path} when the token is missing.
Add a performance/resilience note.
Use icon@2x.png, react@18.2.0 and git@github.com:a/b.git, and write to noreply@corp.test.
The card is oklch(0.16 0.005 285) since 2026-01-05, on 192.168.100.200.
The diff is +51894 (175 files) at 1767225600000.
""".splitlines()


@pytest.mark.parametrize(("sentence", "value"), TYPED + PERSONAL)
def test_a_typed_secret_goes_and_its_sentence_stays(sentence, value):
    redacted = redactor.for_notes(sentence.format(value))
    # These touch the value, or are an address themselves.
    ignored = r"qa@corp\.test|ops@box|-p(?=[\[{])|\[REDACTED\]|\{\}"
    assert re.sub(ignored, "", redacted) == re.sub(ignored, "", sentence)
    assert MARK in redacted


@pytest.mark.parametrize("fake", FAKE_SECRETS, ids=lambda fake: fake.kind)
def test_what_the_journal_loses_goes_too(fake):
    assert fake.secret not in redactor.for_notes(fake.text)


@pytest.mark.parametrize("text", ORDINARY + HARMLESS)
def test_ordinary_text_stays(text):
    assert redactor.for_notes(text) == text


def test_the_journal_keeps_personal_data():
    text = "Refund ines@shop.test, on +44 20 7946 0958."
    assert redactor.text(text) == text


def test_a_value_goes_wherever_an_exchange_repeats_it():
    exchange = Exchange(
        id="1" * 16,
        harness="claude",
        session="s",
        started_at=0,
        ended_at=1,
        prompt="Log in as ops with Harb0urLight, please.",
        replies=("Done.", "`Harb0urLight` worked."),
    )
    known = redactor.private_values_of(exchange)
    assert redactor.for_notes("`Harb0urLight` worked.", known) == f"`{MARK}` worked."


pieces = st.sampled_from(
    [sentence.format(value) for sentence, value in TYPED + PERSONAL]
    + [*" \n\"'=:/*@.-İ", MARK, "password", " is ", "key", " -p ", "Xy7zQ2wv9k"]
)


@given(st.lists(pieces | st.text(max_size=3), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redactor.for_notes(text)
    assert redactor.for_notes(once) == once
    assert once.count("\n") == text.count("\n")
