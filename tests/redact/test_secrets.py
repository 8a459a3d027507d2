import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.errors import LociError
from gitmem.redact import MARK, Redactor
from tests.support.secrets import FAKE_SECRETS

redactor = Redactor()
each_secret = pytest.mark.parametrize("fake", FAKE_SECRETS, ids=lambda fake: fake.kind)

HARMLESS = """\
token := parse(x)
token = self.lexer.next_token()
password = os.environ["DB_PASSWORD"]
password: str
password: string;
secret = base64Secret
apiKey: process.env.API_KEY,
Token: cfg.OAuth2Token,
if token == "eof" {
API_KEY=$API_KEY
API_KEY=abc_test_key
API_KEY=your-api-key-here
DB_PASSWORD=<password>
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
TOKEN_ENV = "GITHUB_TOKEN"
PRIVATE_KEY=~/.ssh/id_ed25519
max_tokens: 100000000
"input_tokens": 123456789,
the password is stored in the keyring
the token is invalid
the password is incorrect.
the password is hashed
the params to pass to `httpx2.request`
SERVER_AUTH = '1.3.6.1.5.5.7.3.1'
const auth = !error.headers
withCredentials: kEnumerableProperty
Pass `GIT_PROTOCOL=version=2` for v2 calls.
Pass --upload-pack-timeout=30s to it
use --password-stdin instead
--token flag
Authorization: Bearer <token>
Bearer authentication
postgres://user:password@localhost/db
https://example.invalid:8080/a@b
git@example.invalid:team/repo.git
--- PASS: TestRound2_Retry (0.00s)
write("secret: "+someSecret+"!")
write("secret: "+aVeryLongSecretName), 0o644)
res[ERROR_KEY] = getArrayOrObject(errors)
these would pass: `user.Save()`
3f786850e387550fdab836ed7e6dc881de23001b
sessions/123e4567-e89b-12d3-a456-426614174000/full.jsonl
TestManualCommitStrategy_CondenseSession_WithTokenUsage2
risk-assessment-for-the-long-running-task-queue
the file starts with -----BEGIN PRIVATE KEY----- and then the key follows
cache_key = "user:1234:profile"
""".splitlines()


@each_secret
@pytest.mark.parametrize("frame", ["{}", "İ 你好 \ud800 {}\r\nnext line", "(`{}`)"])
def test_a_secret_is_replaced_and_the_lines_stay(fake, frame):
    text = frame.format(fake.text)
    for redacted in (redactor.secrets(text), redactor.text(text)):
        assert fake.secret[:8] not in redacted and fake.secret[-8:] not in redacted
        assert MARK in redacted
        assert redacted.count("\n") == text.count("\n")


@pytest.mark.parametrize("text", HARMLESS)
def test_code_names_and_placeholders_survive(text):
    assert redactor.text(text) == text


def test_only_the_secret_goes():
    assert redactor.secrets("a?token=a1b2c3d4e5&page=2") == f"a?token={MARK}&page=2"
    assert redactor.secrets("ftp://me:tulips@host/x") == f"ftp://me:{MARK}@host/x"


def test_a_long_value_goes_whole():
    assert redactor.secrets(f'token = "{"a1B" * 3000}";') == f'token = "{MARK}";'


def test_text_after_a_cut_off_key_survives():
    key = next(fake.text for fake in FAKE_SECRETS if fake.kind == "private-key-no-end")
    assert redactor.secrets(f"{key}\nWhy is it refused?").endswith("\nWhy is it refused?")


def test_the_users_patterns():
    own = Redactor([r"ACME-\d+", r"(?s)<<.*>>", r"[A-Z]{8}", r"z*"])
    redacted = own.secrets("ACME-12 and <<a\nb>>")
    assert redacted == f"{MARK} and {MARK}\n{MARK}"
    assert own.secrets(redacted) == redacted


def test_a_bad_pattern_is_named():
    with pytest.raises(LociError, match=r"loci.redact.*`a\(b`"):
        Redactor(["a(b"])


pieces = st.sampled_from(
    [fake.text for fake in FAKE_SECRETS]
    + [*" \n\"'=:/\\@.-~", MARK, "password", "token", "/home/alice", "/srv/app", "C:\\Users\\b"]
)


@given(st.lists(pieces | st.text(max_size=3), max_size=12).map("".join))
def test_redacting_twice_changes_nothing(text):
    rooted = Redactor(roots=["/srv/app"])
    for redact in (rooted.secrets, rooted.text):
        assert redact(redact(text)) == redact(text)
    assert rooted.secrets(text).count("\n") == text.count("\n")


def test_a_secret_after_the_verb_pass_is_still_replaced():
    for lead in ("Pass ", "Pass API_TOKEN=", "Pass SESSION="):
        assert "x7Kq" not in redactor.secrets(f"{lead}x7Kq2Vm9Zr4Tb8Lw3Nc6Hd to it")
