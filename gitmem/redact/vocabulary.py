"""What people call a credential, and how they give one, in the common languages.

Each pattern is verbose, and is matched against text in lower case.
"""

PASSWORD = r"""(?:
    pass(?:\ ?words?|wd|\ ?phrases?|\ ?codes?|key) | pas{1,2}w[or]{1,2}d | pwd? | psw?d? | psk
  | (?:seed|recovery)\ (?:phrase|words) | mnemonic
  | (?:passw[oö]rt|kennw[oö]rt)(?:er|s)? | mots?\ de\ passe | mdp | contrase[ñn]as? | senhas?
  | palavra-passe | parola(?:\ d'ordine)? | wachtwoord | has[łl][oa] | heslo | l[öo]senord(?:et)?
  | passord(?:et)? | adgangskoden? | salasana | jelsz[óo] | [şs]ifre(?:si|m)? | kata\ sandi
  | mật\ khẩu | lozinka | парол[ьяеию]м? | κωδικ[όο]ς? | סיסמה | पासवर्ड | รหัสผ่าน
  | كلمة\ (?:المرور|السر) | رمز\ عبور
  | 密[码碼] | 口令 | パスワード | 暗証番号 | 비밀번호 | 비번 | 암호
)"""
LOGIN = r"""(?:
    creds? | credentials? | (?:log(?:ged|ging)?|sign(?:ed|ing)?)\ (?:in|on)(?:to)?
  | (?:log|sign)-?(?:in|on)(?=\ ?[:=]|\ (?:with|as|using|is|to|for|via|details|info)\b)
  | authenticate[sd]? | unlocks? | basic\ auth | pgpass | netrc
  | community\ string | (?:(?:de|en)crypt(?:ed)?|protected|locked|signed|get\ in)(?=.{0,40}\ with)
  | (?<!to\ )(?<!---\ )pass(?=\ ?[:=]|\ is\b) | (?:user|u)/(?:pass|p)
  | zugang(?:sdaten)? | anmeld\w{2,8} | einloggen | identifiants? | credenci\w{3,4} | credenziali
  | clave | логин | 登[录錄入] | [账帐]号 | 凭[据证] | ログイン | 로그인
)"""
ACCOUNT = r"""(?:
    (?:add)?user(?:name|add)? | account | admin | root | benutzer(?:name)?
  | utilisateur | usu[aá]rio
)"""
KEY = r"""(?:
    (?:api|access|app)?keys? | (?:api|auth|access)?tokens? | secrets? | auth | bearer | pat | hmac
  | licen[cs]e | cookie | dsn | salt | pepper | seed | login | jwt
  | (?:recovery|backup|activation|invite)\ codes?
  | schl[üu]ssel | geheimnis | cl[ée]f? | jeton | llave | secret[oa] | chave | segredo | chiave
  | sleutel | klucz | nyckeln? | anahtar[ıi]? | ключ\w{0,2} | токен\w{0,2} | секрет\w{0,2} | مفتاح
  | [密秘][钥鑰] | 金鑰 | 令牌 | キー | 鍵 | トークン | シークレット | 키 | 토큰
  | redacted(?=\]\ ?[/:,]|\]\ and)      # the other half of a pair of keys
)"""
PIN = r"""(?:
    pin(?:\ ?code)? | t?otp | 验证码
  | (?:2fa|mfa|verification|security|door|access|login|unlock|one-time)\ code
)"""

HARMLESS_KEY = r"""(?x)
    (?: cache | primary | foreign | sort | partition | map | object | row | idempotency | lookup
      | public | room | json | config | input | output | page | next | random ) [ _-]$
"""
"""The word before a key or a token that opens nothing."""

IS = r"""(?:
    is | was | are | has\ been | will\ be | should\ be | must\ be | stays | remains | becomes?
  | ist | lautet | war | est | c'est | es | era | é | è | är | er | je | jest | adalah | là
  | это | будет | هي | היא
)"""
CHANGED_TO = r"(?:[是为為は는은を를을]|[改设設换換]置?[成为為]|คือ)"
"""What stands between a name and its value, in scripts without spaces."""

TYPE = r"(?:use|using|try|type|enter|paste|it's|it\ is|that's)"
OF = r"(?:for|of|on|to|in|at|für|von|de|du|del|pour|para|do|da|di|per|для|от|voor|van)"
THE = r"(?:the|my|our|his|her|their|its|das|mein|le|mon|la|mi|a)"

CLAUSE_END = r"""(?xi)
    [.!?]?(?:$|\s*[\n,;)，。]) | [.!?]\s | \ ?[\u2e80-\ud7af] | \ [-–—(]
  | \ (?: because | since | and | but | so | for | on | in | now | if | until | as | which | when
        | to | please | weil | und | aber | car | parce | et | mais | porque | y | e | pero | mas
        | with | at | from | then | today | tonight | yesterday | heute | ce | hoy | hoje
        | perché | omdat | потому | и )\b
"""

REMARK = r"""(?xi)
    \w*(?:ed|ing|[ai]ble|ive|less|tion)
  | (?:in|un|re)?(?:correct|valid|known|safe|secure|set|sent|read|kept|written|necessary|sufficient)
  | wrong | hidden | blank | short | long | strong | weak | shown | given | there | here | stale
  | plain(?:text)? | clear(?:text)? | random | public | private | default | value | right | fine
  | good | okay | gone | lost | same | only | also | never | always | still | then | this | that
  | what | which | where | when | with | from | into | over | part | just | more | most | much
  | number | object | varchar | mismatch | manager | field | input | again | below | above | each
  | login | continue | proceed | unique | taken | chosen | forgotten | stolen | broken | held
  | left | made | built | done | both | either | itself | they | them | these | those | case
  | hash(?:es)? | salt | bcrypt | argon2\w* | scrypt | pbkdf2 | prompt | policy | form | file
  | auth | check | rules? | length | change | support | flow | entry | store | page | user(?:name)?
  | email | stdin | enough | simple | static | dynamic | verify | match | work | mandatory | very
  | different | present | absent | identical | equal | temporary | constant | global | local
  | (?:short|long|strong|weak)er | less | under | about | already | often | once | some | such
  | than | like | must | will | should | does | have | instead | inside | after | before | found
  | (?:in|un)?(?:direct|correct|secure|safe)ly | [a-z]+-[a-z]+ed | (?:read|write)-only
  | falsch | richtig | leer | abgelaufen | ungültig | geheim | nicht | jetzt | noch | immer | kurz
  | faux | vide | expiré | dans | trop | invalide | incorrect[ao] | inválid[ao] | vacía | errad[ao]
  | obligatori[ao] | obligatoire | неверный | неправильный
"""
"""What a sentence may say about a password, in place of giving it."""

MODIFIER = r"(?i)\w*(?:ly|al|ous|ent|ant|ory|ary|ée?|ad[ao]|id[ao])|(?:ge|ver)\w+(?:en|t)"
"""The endings of words that lead on to another, as in `is usually short` or `ist verloren`."""

FUNCTION_WORD = r"the|and|for|not|too|that|with|from|when|only|but|never|also|still|your|its|was"
"""Words that show a sentence, where a passphrase has none."""

PUBLIC_ID = r"""(?xi)
    (?: commits? | sha(?:\d*|sum) | md5 | hash | digest | checksum | blob | tree | raw
      | rev(?:ision)? | head | checkpoint | session | uuid | (?<![a-z])ids? | compare
      | request | trace | fingerprint | integrity | gist\.github\.com/[\w-]+ )
    (?:\ is)? [\s:=/`'"(-]{1,4}$
"""
"""What stands before an id that anyone may know."""
