"""Fake secrets, put together at run time so that no scanner finds one in this repository."""

import random
import string
from typing import NamedTuple

_random = random.Random(7)
_HEX = "0123456789abcdef"
_UPPER = string.ascii_uppercase + string.digits


class FakeSecret(NamedTuple):
    kind: str
    text: str
    secret: str


def _noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length - 1)) + "7"


def _armour(edge, label):
    return f"{'-' * 5}{edge} {label} KEY{'-' * 5}"


def _key(label, newline="\n", begin=True, end=True):
    lines = [_noise(64), "{}", _noise(22) + "=="]
    lines = [_armour("BEGIN", label)] * begin + lines + [_armour("END", label)] * end
    return newline.join(lines)


_BY_SHAPE = {
    "age": ("AGE-SECRET-", "KEY-1", _noise(58, _UPPER)),
    "anthropic": ("sk-", "ant-api03-", _noise(93)),
    "atlassian": ("ATA", "TT3", _noise(120)),
    "aws-id": ("AK", "IA", _noise(16, _UPPER)),
    "aws-id-low-entropy": ("AS", "IA", "AB" * 8),
    "databricks": ("da", "pi", _noise(32, _HEX)),
    "digitalocean": ("dop", "_v1_", _noise(64, _HEX)),
    "docker": ("dckr", "_pat_", _noise(27)),
    "github": ("gh", "p_", _noise(36)),
    "github-fine-grained": ("github", "_pat_", _noise(22), "_", _noise(59)),
    "github-low-entropy": ("gh", "o_", "a" * 36),
    "gitlab": ("gl", "pat-", _noise(20)),
    "google-api": ("AI", "za", _noise(35)),
    "google-oauth": ("GOC", "SPX-", _noise(28)),
    "groq": ("gs", "k_", _noise(52)),
    "hugging-face": ("h", "f_", _noise(34)),
    "jwt": ("ey", "J", _noise(33), ".ey", "J", _noise(60), ".", _noise(43)),
    "linear": ("lin", "_api_", _noise(40)),
    "npm": ("np", "m_", _noise(36)),
    "openai": ("sk", "-", _noise(48)),
    "openai-project": ("sk-", "proj-", _noise(100)),
    "pypi": ("pypi", "-Ag", _noise(90)),
    "sendgrid": ("S", "G.", _noise(22), ".", _noise(43)),
    "shopify": ("shp", "at_", _noise(32, _HEX)),
    "slack": ("xo", "xb-", "1" * 12, "-", "2" * 12, "-", _noise(24)),
    "stripe": ("sk", "_live_", _noise(24)),
    "stripe-webhook": ("wh", "sec_", _noise(32)),
    "supabase": ("sb", "_secret_", _noise(31)),
    "telegram": ("123456789", ":A", "A", _noise(33)),
    "twilio": ("S", "K", _noise(32, _HEX)),
    "vault": ("hv", "s.", _noise(40)),
}

_BY_PLACE = {
    "private-key": (_key("RSA PRIVATE"), _noise(64)),
    "private-key-escaped": (_key("PRIVATE", newline="\\n"), _noise(64)),
    "private-key-no-end": (_key("OPENSSH PRIVATE", end=False), _noise(64)),
    "private-key-no-start": (_key("EC PRIVATE", begin=False), _noise(64)),
    "url-password": ("postgres://app:{}@db.example.invalid/app", "tulipgarden"),
    "url-password-with-at": ("redis://:{}@cache.example.invalid:6379", "w1n@ter-sky"),
    "url-token": ("https://{}@git.example.invalid/a.git", _noise(40, _HEX)),
    "url-query": ("https://example.invalid/v1?access_token={}&page=2", _noise(24)),
    "url-signature": ("https://example.invalid/blob?sv=1&sig={}", _noise(44)),
    "slack-webhook": ("https://hooks.slack" + ".com/services/T0001/B0001/{}", _noise(24)),
    "bearer-header": ("Authorization: Bearer {}", _noise(32)),
    "basic-header": ('curl -H "Authorization: Basic {}"', _noise(22) + "=="),
    "key-header": ("X-Api-Key: {}", _noise(32, _HEX)),
    "cookie": ("Cookie: theme=dark; sid={}", _noise(26)),
    "flag": ("deploy --token {} --verbose", _noise(20)),
    "flag-with-equals": ("psql --password={}", "marmalade"),
    "curl-user": ("curl -s -u admin:{} example.invalid", "opensesame"),
    "mysql": ("mysql -u root -p{} shop", "r00t-of-all"),
    "env": ("export DB_PASSWORD={}", "bluewhale"),
    "aws-secret": ("aws_secret_access_key = {}", _noise(19) + "/" + _noise(20)),
    "json": ('{{"client_secret": "{}"}}', _noise(30)),
    "json-escaped": ('{{\\"password\\": \\"{}\\"}}', "quiet-harbour"),
    "yaml": ("db:\n  password: {}\n  port: 5432", "Tr0ub4dor&3"),
    "yaml-generated": ("password: {}", "Zc(a" + "k*tE.sj8*K"),
    "xml": ("<password>{}</password>", "lanternfish"),
    "code": ('const apiKey = "{}";', _noise(32, _HEX)),
    "typed-code": ('SIGNING_KEY: str = "{}"', _noise(32)),
    "connection-string": ("AccountName=a;AccountKey={};Suffix=b", _noise(86) + "=="),
    "prose": ("the password is {}, keep it safe", "hunter" + "2!x"),
    "prose-plain-word": ("the admin password is {}.", "swordfish"),
    "prose-key": ("my API key for staging is {}.", _noise(28)),
}

FAKE_SECRETS = [
    *(FakeSecret(k, f"try {''.join(p)} next", "".join(p)) for k, p in _BY_SHAPE.items()),
    *(FakeSecret(k, text.format(secret), secret) for k, (text, secret) in _BY_PLACE.items()),
]
