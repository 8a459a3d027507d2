"""Secrets that are known by their shape alone, whatever their entropy."""

import string
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled, offsets

_VENDOR_KEYS = {
    "1Password": r"ops_eyJ[\w+/=-]{40,}",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "Alibaba": r"LTAI[A-Za-z0-9]{16,20}\b",
    "Anthropic, OpenAI, OpenRouter": r"sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}",
    "Atlassian": r"AT[AC]TT3[\w=-]{40,}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])|ABSK[A-Za-z0-9+/=]{60,}",
    "Databricks": r"dapi[0-9a-f]{32}(?:-\d)?",
    "DeepSeek, older OpenAI": r"sk-[A-Za-z0-9]{20,}[\w-]*",
    "DigitalOcean": r"do[opr]_v1_[0-9a-f]{40,}",
    "Docker": r"dckr_[po]at_[\w-]{20,}",
    "Doppler": r"dp\.(?:pt|st|ct|sa)\.[\w.-]{30,}",
    "Figma": r"figd_[\w-]{30,}",
    "Fly": r"fm[12][ar]?_[\w+/=]{60,}|fo1_[\w-]{40,}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-[\w-]{20,}(?:\.\w+)*",
    "Google": r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}",
    "Grafana": r"gl(?:sa|c)_[\w+/=]{32,}",
    "Groq": r"gsk_[A-Za-z0-9]{30,}",
    "HashiCorp": r"hv[sbr]\.[\w-]{24,}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{30,}",
    "JSON web token": r"eyJ[\w-]{8,512}+(?:\.[\w-]*+){1,3}\.[\w-]*|eyJ[\w-]{512,}[\w.-]*",
    "LangSmith": r"lsv2_(?:pt|sk)_\w{32,}",
    "Linear": r"lin_(?:api|oauth)_[A-Za-z0-9]{30,}",
    "Mailchimp": r"[0-9a-f]{32}-us\d{1,2}\b",
    "Mailgun": r"key-[0-9a-f]{32}\b",
    "Netlify": r"nfp_[A-Za-z0-9]{30,}",
    "New Relic": r"NRAK-[A-Z0-9]{27}",
    "Notion": r"(?:ntn|secret)_[A-Za-z0-9]{40,}",
    "npm": r"npm_[A-Za-z0-9]{30,}",
    "Perplexity": r"pplx-[A-Za-z0-9]{30,}",
    "PlanetScale": r"pscale_(?:tkn|pw|oauth)_[\w=.-]{30,}",
    "PostHog": r"ph[xs]_[A-Za-z0-9]{30,}",
    "Postman": r"PMAK-[0-9a-f-]{40,}",
    "Pulumi": r"pul-[0-9a-f]{40}",
    "PyPI": r"pypi-Ag[\w-]{40,}",
    "Replicate": r"r8_[A-Za-z0-9]{30,}",
    "RubyGems": r"rubygems_[0-9a-f]{48}",
    "SendGrid": r"SG\.[\w-]{16,32}\.[\w-]{16,}",
    "Sentry": r"sntry[su]_[\w+/=]{40,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "Slack": r"(?:xox[abcdeoprs]|xapp)-\d[\w-]{14,}",
    "Square": r"sq0(?:atp|csp)-[\w-]{22,}",
    "Stripe": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{12,}|whsec_[A-Za-z0-9+/=]{24,}",
    "Supabase": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}",
    "Tailscale": r"tskey-[a-z]{3,8}-[\w-]{20,}",
    "Telegram": r"(?:bot)?\d{8,10}:AA[\w-]{32,}",
    "Twilio": r"SK[0-9a-f]{32}\b",
    "xAI": r"xai-[A-Za-z0-9]{40,}",
}
# A key may follow an escape, such as \n, %3D or a colour code, but not a word.
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\d\[]m))"
_VENDOR_KEY = f"(?a){_EDGE}(?:{'|'.join(_VENDOR_KEYS.values())})"

# Every key is a run of at least 20 of these characters; few other things are.
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-.:+/=").encode()
_RUNS = bytes(ord("x" if byte in _KEY_CHARACTERS else " ") for byte in range(256))
_SHORTEST = b"x" * 20

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = rf"-{{4,5}} ?BEGIN {_LABEL}"
_END = rf"-{{4,5}} ?END {_LABEL}"
# What may lie between two lines of a key: line ends, real or escaped, quotes, and margins.
_GAP = r"""(?:\\{1,4}[nrt]|\d{1,6}[\t→]|[\s"'`,+#>*\\-]|//\s){0,200}?"""
_BODY_LINE = (
    r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}"
    r"|[A-Za-z0-9+/=]{16,}+"
    r"""|[A-Za-z0-9+/=]{1,15}+(?=\.\.\.|…|\Z|[\r\n"'\\]| -----)"""
)


def vendor_keys(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the place of each key that has the prefix and the length of a known vendor's."""
    runs = lowered.translate(_RUNS) + b" "
    start = runs.find(_SHORTEST)
    while start >= 0:
        end = runs.find(b" ", start)
        yield from (key.span() for key in compiled(_VENDOR_KEY).finditer(text, start, end))
        start = runs.find(_SHORTEST, end)


def private_keys(text: str, lowered: bytes) -> Iterator[Span]:
    """Yield the lines between a private key's BEGIN and END lines, even if one is missing."""
    done = 0
    for at in offsets(lowered, b"private key"):
        near = max(at - 45, done), at + 25
        if begin := compiled(_BEGIN).search(text, *near):
            lines = list(_body_after(text, begin.end()))
            if any(end - start >= 8 for start, end in lines):
                yield from lines
            done = lines[-1][1] if lines else begin.end()
        elif armour := compiled(_END).search(text, *near):
            yield from _body_before(text, done, armour.start())
            done = armour.end()


def _body_after(text: str, at: int) -> Iterator[Span]:
    while line := compiled(f"{_GAP}({_BODY_LINE})").match(text, at):
        yield line.span(1)
        at = line.end()


def _body_before(text: str, first: int, last: int) -> Iterator[Span]:
    words = compiled(r"(?!(?<=\\)[nr])[A-Za-z0-9+/=]+").finditer(text, first, last)
    for count, word in enumerate(reversed(list(words))):
        # Only a key's last line is short.
        if not compiled(_GAP).fullmatch(text, word.end(), last) or (count and len(word[0]) < 16):
            return
        if len(word[0]) >= 16 or word[0].endswith("="):
            yield word.span()
        last = word.start()
