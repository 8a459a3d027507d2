"""Values that the words around them call a credential. Only text for the notes is checked so.

The less a value looks like a word, the further from the name it may stand. A generated value
goes if a credential is named anywhere near it. One that a person chose, such as `Summer2026!`,
goes if a password or a login is named in its sentence. A plain word goes only if the sentence
gives it as the password.
"""

import re
from collections.abc import Iterator

from gitmem.redact.scan import Span, compiled
from gitmem.redact.values import is_placeholder, is_wording

# The names are matched in lower case, and also as parts of `db_pw` or `dbPassword`.
_PASSWORD = r"""(?:
    pass(?:\ ?words?|wd|\ ?phrases?|\ ?codes?|key) | pas{1,2}w[or]{1,2}d | pwd? | psw?d? | psk
  | (?:passw[oö]rt|kennw[oö]rt)(?:er|s)? | mots?\ de\ passe | mdp | contrase[ñn]as? | senhas?
  | palavra-passe | parola(?:\ d'ordine)? | wachtwoord | has[łl][oa] | heslo | l[öo]senord(?:et)?
  | passord(?:et)? | adgangskoden? | salasana | jelsz[óo] | [şs]ifre(?:si|m)? | kata\ sandi
  | mật\ khẩu | lozinka | парол[ьяеию]м? | κωδικ[όο]ς? | סיסמה | الرقم\ السري | رمز\ عبور
  | كلمة\ (?:المرور|السر) | पासवर्ड | รหัสผ่าน | 密[码碼]
  | 口令 | パスワード | 暗証番号 | 비밀번호 | 비번 | 암호
)"""
_LOGIN = r"""(?:
    creds? | credentials? | log(?:ged|ging|s)?[ -]?(?:in|on)(?:to|s)? | sign(?:ed|ing)?[ -]?in
  | authenticate[sd]? | unlocks? | (?<!to\ )pass(?=\ ?[:=]|\ is\b) | (?:user|u)/(?:pass|p)
  | zugang(?:sdaten)? | anmeld\w{2,8} | einloggen | identifiants? | credenci\w{3,4} | credenziali
  | clave | логин | 登[录錄入] | [账帐]号 | 凭[据证] | ログイン | 로그인
)"""
_KEY = r"""(?:
    (?:api|access|app)?keys? | (?:api|auth|access)?tokens? | secrets? | auth | bearer | pat | hmac
  | licen[cs]e | cookie | dsn | salt | pepper | (?:recovery|backup|access|activation)\ codes?
  | schl[üu]ssel | geheimnis | cl[ée]f? | jeton | llave | secret[oa] | chave | segredo | chiave
  | sleutel | klucz | nyckeln? | anahtar[ıi]? | ключ\w{0,2} | токен\w{0,2} | секрет\w{0,2} | مفتاح
  | [密秘][钥鑰] | 金鑰 | 令牌 | キー | 鍵 | トークン | シークレット | 키 | 토큰
  | redacted(?=\]\ ?[/:,]|\]\ and)
)"""
_PIN = r"(?: pin(?:\ ?code)? | t?otp | (?:2fa|mfa|verification|security|door)\ code | 验证码 )"
# German and its kin join a name to the word before it.
_NAME = rf"""(?x)
    (?: (?<![a-z]) | (?=passw|kennw|schl|wachtw) )
    (?: (?P<password>{_PASSWORD}) | (?P<login>{_LOGIN}) | (?P<key>{_KEY}) | (?P<pin>{_PIN}) )
    (?: (?![a-z]) | (?<![a-z]) )
"""
# Keys and tokens that open nothing.
_HARMLESS_KEY = r"""(?x) (?: cache | primary | foreign | sort | partition | map | object | row
  | idempotency | lookup | public | room | json | config | input | output | page | next )[ _-]$"""

_VALUE = r"""(?a)[^\s"'`<>()\[\]{},;:=|\\\x80-\U0010ffff]{6,}+={0,2}"""
_SENTENCE_END = r"[.!?]\s+[A-Z]|[。！？]|\n\s*\n"
# How many characters from its name a value may stand.
_REACH_OF_GENERATED, _REACH_OF_CHOSEN = 120, 80
_SHORTEST_KEY, _SHORTEST_PASSWORD, _SHORTEST_IN_URL = 10, 8, 20
_LONGEST_VALUE = 400
_PIN_DIGITS = r"""(?x)
    (?: \W{1,3} | .{0,40}? (?: \b(?:is|to|ist|est|es)\  | [:=是は]\ ? ) )
    ( \d{4,8} | \d{3}\ \d{3} ) (?![\w-]|\.\d)
"""

_IS = r"""(?: is | was | are | will\ be | should\ be | must\ be | stays | remains | becomes?
  | ist | lautet | war | est | c'est | es | era | é | è | är | er | je | jest | to | adalah | là
  | это | будет | هي | היא )"""
_OF = r"(?:for|of|on|to|in|at|für|von|de|du|del|do|da|di|для|от|voor)"
_QUOTED = r"""["'`“‘«„「](?P<quoted>[^\n"'`”’»“」]{3,80})["'`”’»“」]"""
_WORD = r"""(?P<word>[^\s"'`<>()\[\]{},;:\u2e80-\ud7af\uff00-\uffef]{4,64}+)"""
_GIVEN_AFTER = rf"""(?x)
    (?: (?: (?:\ {_OF}(?:\ [\w.@'-]+){{1,7}}?)?
            (?P<verb> (?:\ {_IS}|'s|\ (?:has\ been\ )?(?:set|changed|reset)\ to)
                      (?:\ (?:now|still|just|simply|literally|currently|actually|jetzt))?:?\ + ) )
      | (?P<sign> \**\ ?(?:[:=：—–]|->|-\ |→|是|为|為|は|[는은]|คือ)\**\ * )
      | \ )
    (?: {_QUOTED} | {_WORD} )
"""
_GIVEN_BEFORE = rf"""(?x) (?<!\S) (?: {_QUOTED} | {_WORD} )
    \ (?: {_IS}\ (?:the|my|our|his|her|their|its|das|mein|le|la|a) | as(?:\ (?:the|my|our|its))
        | als | comme | como )
    (?:\ [\w-]+){{0,2}}\ $
"""
_LOGIN_PAIR = r"""(?x)
    (?:\ (?:as|with|are|is|using|mit|als|avec|con) | : )\ +`?[\w.@\[\]-]{2,60}+ (?:\ /\ |[:/])
    (?P<word>[^\s"'`/,;]{4,64}+) (?!/)
"""
_CLAUSE_END = r"""(?xi) [.!?]?(?:$|\s*[\n,;)，。]) | [.!?]\s | \ ?[\u2e80-\ud7af] | \ [-–—(]
  | \ (?: because | since | and | but | so | for | on | in | now | if | until | as | which | when
        | to | please | weil | und | aber | car | parce | et | mais | porque | y | e | pero
        | perché | omdat | потому | и )\b
"""
# What a sentence may say about a password, in place of giving it.
_REMARK = r"""(?xi)
    \w*(?:ed|ing|ble|ive|ly|al|ous|ent|ant|less|tion|ory|ary)
  | (?:in|un|re)?(?:correct|valid|known|safe|secure|set|sent|read|kept|written|changed|read)
  | wrong | hidden | blank | short | long | strong | weak | shown | given | there | here | stale
  | plain(?:text)? | clear(?:text)? | random | public | private | default | value | right | fine
  | good | okay | gone | lost | same | only | also | never | always | still | then | this | that
  | what | which | where | when | with | from | into | over | part | just | more | most | much
  | number | object | varchar | mismatch | manager | field | input | again | below | above | each
  | login | continue | proceed | unique | taken | chosen | forgotten | stolen | broken | held
  | left | made | built | done | used | both | either | itself | they | them | these | those
  | hash(?:es)? | salt | bcrypt | argon2\w* | scrypt | pbkdf2 | prompt | policy | form | file
  | auth | check | rules? | length | change | support | flow | entry | store | page | user(?:name)?
  | email | stdin | enough | simple | static | dynamic | new | old | safe | verify | match | work
  | falsch | richtig | leer | abgelaufen | ungültig | geheim | nicht | faux | vide | expiré
  | invalide | incorrect[ao] | inválid[ao] | vacía | errad[ao] | неверный | неправильный
"""

# Commands whose short flag takes a password, so that even a plain word is one.
_PASSWORD_FLAGS = {
    "-p": r"mongo\w*|mariadb\S*|7za?|u?n?rar|cypher-shell|ipmitool|wmic|az login|oc login",
    "-P": r"sqlcmd|bcp|isql|osql|ipmitool|(?:un)?zip|mosquitto_\w+",
    "-w": r"ldap\w+|security add-\S+",
    "-a": r"(?:redis|valkey|keydb)-\w+|http",
    "-k": r"openssl (?:enc|aes\S+)",
}
_ARGUMENT = r"""(?:"(?P<quoted>[^"\n]{1,200})"|'(?P<single>[^'\n]{1,200})'|(?P<word>[^\s"'`]+))"""
_FLAG = rf"(?<![^\s`(])(?P<flag>-[pPwWakt])[ =]?(?!-){_ARGUMENT}"
# Places in a command or an address where only a password stands. The last group is the value.
_PLACES = (
    r"""(?<![\w-])--?(?:[a-z]+-)*(?:pw|pwd|[a-z]*pass(?:word|wd|phrase)?)[ =](?!-)([^\s"'`]+)""",
    r"""(?<![\w-])-pass(?:in|out)? ["']?pass:([^\s"'`]+)""",
    r"""(?<!\S)(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]["']?[\w.@\\-]+[:%](?!\d+\b)([^\s"'`]+)""",
    r"""(?<![\w/:.-])(?!mailto|npm|jsr)[\w.-]{1,60}+:([^\s/:"'`]{3,80})@(?:tcp\(|unix\(|\()""",
    r"""\b(?:sqlplus|expdp|impdp|rman|thin:)\s?(?:-\w+ )*\w+/([^\s@"'`]+)""",
    r"""\bhtpasswd -\w*b\w* \S+ \S+ ([^\s"'`]+)""",
    r"""\becho (?:-n )?["']?(?:\w+:)?([^\s"'|]+)["']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|kinit)""",
    r"""\becho (?:-n )?["']?([^\s"'|]+)["']? ?\|[^\n|]{0,100}--password-stdin""",
    r"""(?i)\bidentified (?:with \w+ )?by ["']?(?!(?:the|an?|its)\b)(\w*\d[^\s"';]*)""",
    r"""(?i)\bConvertTo-SecureString (?:-String )?["']([^"'\n]+)""",
)
_ADDRESS_LOGIN = r"""(?<![\w/:.-])[\w.-]{1,60}+[:/]([^\s/:"'`]{6,80})@[A-Za-z\d]"""
_URL = r"""\b(?:https?|wss?)://[^\s/"'`<>]++([^\s"'`<>)\]]++)"""
# What stands before the id of something that anyone may know.
_PUBLIC_ID = r"""(?xi)
    (?: commits? | sha\d* | md5 | hash | digest | checksum | blob | tree | raw | rev(?:ision)?
      | head | checkpoint | session | uuid | (?<![a-z])ids? | compare | assets
      | gist\.github\.com/[\w-]+ | request | trace | fingerprint )
    (?:\ is)? [\s:=/`'"(-]{1,4}$
"""
_TECHNICAL_TERM = r"""(?xi)
    (?: sha|md|aes|rsa|utf|base|u?int|float|ipv|oauth|http|tls|ssl|[hre]s|ed|x|iso|rfc|cve|pbkdf
      | argon|pkcs|fido|wpa|win|arm|amd|python|node|java|php|go|gpt|auth|s|ec|log|v|es|ms|pr|issue
      | postgres|mysql|sqlite|route|secp|blake|chacha|poly|curve|h|k|i|l|a|e|p )
    -?\d[\d.-]*[a-z]{0,2}\d?
  | \d[\d.,]*-?[a-z]+ | [a-z]+-\d+
"""


def find(text: str) -> Iterator[Span]:
    """Yield the place of each value that is given as a credential."""
    yield from _near_names(text)
    yield from _in_commands(text)
    yield from _in_urls(text)


def _near_names(text: str) -> Iterator[Span]:
    # `dbPassword` is read as `db_password`; "İ" is the one letter that grows in lower case.
    lowered = text.replace("İ", "i").lower()
    names = compiled(_NAME)
    for name in names.finditer(lowered):
        start, end = name.span()
        kind = name.lastgroup
        if kind == "key" and compiled(_HARMLESS_KEY).search(lowered, max(0, start - 14), start):
            continue
        yield from _values_around(text, name)
        if kind == "password":
            yield from _given_password(text, start, end)
        pair = compiled(_LOGIN_PAIR).match(text, end) if kind == "login" else None
        if pair and _is_login_pair(pair):
            yield _trimmed(pair, "word")


def _values_around(text: str, name: re.Match[str]) -> Iterator[Span]:
    """Yield the values near a name that look enough like a credential of its kind."""
    kind = name.lastgroup
    first = max(0, name.start() - _REACH_OF_GENERATED)
    last = name.end() + _REACH_OF_GENERATED
    if kind == "pin":
        if pin := compiled(_PIN_DIGITS).match(text, name.end()):
            yield pin.span(1)
        return
    for found in compiled(_VALUE).finditer(text, first, last + _LONGEST_VALUE):
        if found.start() > last:
            break
        if found.start() == first > 0:
            continue
        for start, end in _parts(found):
            value = text[start:end]
            between = text[min(end, name.end()) : max(start, name.start())]
            if start < name.end() and name.start() < end:
                continue
            if _is_generated(value, _SHORTEST_KEY if kind == "key" else _SHORTEST_PASSWORD):
                if not _is_public_id(text, start):
                    yield start, end
            elif (
                kind != "key"
                and len(between) <= _REACH_OF_CHOSEN
                and _is_chosen(value)
                and not compiled(_SENTENCE_END).search(between)
            ):
                yield start, end


def _parts(found: re.Match[str]) -> Iterator[Span]:
    """Yield a run of characters as one value, and then each side of `user/password`."""
    start, end = _trimmed(found, 0)
    yield start, end
    if found[0].count("/") == 1:
        yield start + found.string[start:end].find("/") + 1, end


def _trimmed(found: re.Match[str], group: int | str) -> Span:
    """Return the place of a value without the full stop or the emphasis around it."""
    value, start = found[group], found.start(group)
    return start + len(value) - len(value.lstrip("*")), start + len(value.rstrip(".,:;?*"))


def _given_password(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield what the sentence gives as the password that it names, even a plain word."""
    before = text[max(0, start - 40) : start].lower()
    if found := compiled(_GIVEN_AFTER).match(text, end, end + 200):
        is_linked = bool(found["verb"] or found["sign"])
        if found["verb"] == " to ":
            is_linked = bool(compiled(r"\b(?:re)?set|\bchang|\bupdat|\brotat").search(before))
        if not is_linked:
            is_linked = bool(
                compiled(r"(?:\b(?:with|and|use|using|try|mit|avec|con)|,) (?:the )?$").search(
                    before
                )
            )
        if found["quoted"]:
            if _is_quoted_password(found["quoted"], is_linked):
                yield found.span("quoted")
        else:
            first, last = _trimmed(found, "word")
            ends_clause = compiled(_CLAUSE_END).match(text, last)
            word = text[first:last]
            if (is_linked and ends_clause and _could_be_password(word)) or word.isdigit():
                yield first, last
    if found := compiled(_GIVEN_BEFORE).search(text, max(0, start - 100), start):
        group = "quoted" if found["quoted"] else "word"
        if _could_be_password(found[group]):
            yield found.span(group)


def _is_quoted_password(value: str, is_linked: bool) -> bool:
    if " " in value:
        return is_linked and not compiled(r"[A-Z\W]|.*(?i:pass)|.*[(=]").match(value)
    return is_linked and _could_be_password(value)


def _could_be_password(word: str) -> bool:
    """Return whether the word is neither a remark, a placeholder nor a name from the code."""
    is_code = compiled(r"[A-Za-z_]+(?:[._/][A-Za-z_]+)+\W*|[a-z]+(?:[A-Z][a-z]+)+|[-.].*|.*[(=].*")
    return not (
        is_placeholder(word) or compiled(_REMARK).fullmatch(word) or is_code.fullmatch(word)
    )


def _is_login_pair(pair: re.Match[str]) -> bool:
    first, last = _trimmed(pair, "word")
    word = pair.string[first:last]
    return _could_be_password(word) and word.islower() and "." not in word


def _in_commands(text: str) -> Iterator[Span]:
    for place in _PLACES:
        for found in compiled(place).finditer(text):
            start, end = _trimmed(found, 1)
            if _could_be_password(text[start:end]) and end - start >= 4:
                yield start, end
    if "@" in text:
        for found in compiled(_ADDRESS_LOGIN).finditer(text):
            if _is_made_up(found[1]):
                yield found.span(1)
    for found in compiled(_FLAG).finditer(text):
        start, end = _trimmed(found, found.lastgroup or 0)
        value, commands = text[start:end], _PASSWORD_FLAGS.get(found["flag"])
        line = text[max(0, start - 200) : start].rpartition("\n")[2]
        is_password_flag = commands and compiled(rf"\b(?:{commands}) [^|;&`]*$").search(line)
        if _could_be_password(value) if is_password_flag else _is_made_up(value):
            yield start, end


def _in_urls(text: str) -> Iterator[Span]:
    """Yield the generated parts of URLs, since many services take their key in the path."""
    if "://" not in text:
        return
    for url in compiled(_URL).finditer(text):
        for part in compiled(r"(?a)[\w-]+").finditer(text, *url.span(1)):
            if _is_generated(part[0], _SHORTEST_IN_URL) and not _is_public_id(text, part.start()):
                yield part.span()


def _is_public_id(text: str, start: int) -> bool:
    return bool(compiled(_PUBLIC_ID).search(text, max(0, start - 60), start))


def _is_made_up(value: str) -> bool:
    return _is_generated(value, _SHORTEST_PASSWORD) or _is_chosen(value)


def _is_generated(value: str, shortest: int) -> bool:
    """Return whether the value looks like a machine's choice of characters."""
    if len(value) < shortest or is_placeholder(value) or is_wording(value):
        return False
    if compiled(r"(?i)[\da-f-]+").fullmatch(value):
        # Shorter ones are mostly commit ids, and those without letters are dates and counts.
        return len(value.replace("-", "")) >= 16 and bool(compiled(r"(?i)[a-f]").search(value))
    if compiled(r"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){2,}").fullmatch(value):
        return bool(compiled(r"\d[A-Z]|[A-Z]\d").search(value))
    return any(map(_is_noise, compiled(r"[._/-]+").split(value)))


def _is_noise(part: str) -> bool:
    """Return whether cases, digits and signs alternate too often for a name."""
    if compiled(r"[\da-f]+").fullmatch(part):
        return len(part) >= 16 and not part.isdigit()
    runs = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+|\W+").findall(part)
    in_words = sum(len(run) for run in runs if compiled(r"[A-Za-z][a-z]{3,}").fullmatch(run))
    is_choppy = len(runs) >= max(4, len(part) / 4) and in_words < len(part) * 0.6
    return len(part) >= 8 and is_choppy and not is_wording(part) and not _is_term(part)


def _is_chosen(value: str) -> bool:
    """Return whether the value looks like a person's password: letters with digits or signs."""
    has_letters = compiled(r"[A-Za-z].*[A-Za-z].*[A-Za-z]").search(value)
    is_mixed = compiled(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]").search(value)
    is_path = compiled(r"/|^[-.#@$]|\.[a-z]{1,5}$|\d\.\d|^[\da-f]{7,}$").search(value)
    return bool(
        len(value) >= 6
        and has_letters
        and is_mixed
        and not (is_path or is_placeholder(value) or is_wording(value) or _is_term(value))
    )


def _is_term(value: str) -> bool:
    """Return whether each digit belongs to a term such as `sha256`, `v2` or `30s`."""
    term = compiled(_TECHNICAL_TERM)
    numbered = [part for part in re.split(r"[_-]", value) if compiled(r"\d").search(part)]
    return bool(term.fullmatch(value) or (numbered and all(map(term.fullmatch, numbered))))
