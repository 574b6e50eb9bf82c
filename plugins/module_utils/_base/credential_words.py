"""Recognises credentials that nothing marks as secret: by the names that they go by, and by their shape and place.

Kubernetes marks only Secrets, yet passwords also sit in ConfigMaps, variables, arguments and logs.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

MASK = "[hidden]"

# How the name of a credential ends; and the words that make it one wherever they stand, as in API_KEY_STRIPE.
_ENDING = r"(?:pass(?:w\w{0,30}|phrase|code)?|pwd?|secret|token|auth(?:tok)?|key|credential|creds|salt|dsn|cookie)s?"
_ENDS_SO = re.compile(
    rf"(?i){_ENDING}(?:[_.-]?(?:base64|b64|data|value|\d{{1,3}}))?$|^securejson|^userlist|authorization$"
)
_HAS_THE_WORD = re.compile(
    r"(?i)passw(?:or)?d|passphrase|(?:secret|token|credentials?|(?:^|[_.-])(?:pass|pwd?))[_.-]|"
    r"(?:api|access|private|secret|signing|encryption|license|master)[_.-]?key"
)
# These say where a credential is, whose, or how it is used. Masking them would hide what a cause is made of.
_ONLY_LOOKS_SO = re.compile(r"(?i)^existing.*secret|(?:pullsecrets?|topologykey|messagekey)$|^\w+\.[\w.-]+\.io$")
_BESIDE_ONE = re.compile(
    r"(?i)(?:names?|namespace|refs?|path|dir|file|host|user|database|type|image|repository|tag|ur[il]|endpoint|stdin|"
    r"enabled?|policy|ttl|timeout|seconds|length|class|provider|issuer|audience|header|mode|method|\.io|\.ya?ml)$"
)
_DIGEST = re.compile(r"(?i)checksum|hash")  # of a Secret, it would let a password be guessed
_SELECTS_A_KEY = {"name", "operator", "path", "effect", "value"}  # beside one of these, `key` is a label or a file

# A name and its value. A name after a slash ends a path or an object's name, and what follows that is a sentence.
_SETTING = re.compile(r"""(/|(?<![\w./-]))([\w.-]{1,100})["']?\s*(=>|[:=>])\s*(?=("[^"]+"|'[^']+'|[^\s"',;<&]+))""")
_FLAG = re.compile(r"(?<![\w-])--?([\w.-]+)(?: +([^\s-]\S*))?")
_WITHOUT_A_SIGN = re.compile(  # as in redis.conf and netrc. In prose, a plain word follows
    r"(?im)(?:\b(?:requirepass|masterauth)|(?:^|\blogin \S+) *password(?= +\S+$)|"
    r"(?<![\w./-])passw(?:or)?d(?! +[a-z]+\b(?![\w@!#$%^&*+=/-]))) +(\w\S*)"
)
_FURTHER = re.compile(
    r"""(?im)(?:pass(?:word|wd)?|secret|token|identified by)["']?[ ,]+(?:value=)?["']([^"'\n]+)|"""  # SQL, PHP, XML
    r"""name: *["']?\w*(?:password|secret|token|_key)["']?\s+value: *["']?([^"'\n]+)|"""  # an env entry as text
    r"""^[ -]*[\w.-]*pass(?:word|wd|phrase) *[:=] *([^|>"'\n][^\n]*)|"""  # a phrase
    r"""(?<![\w-])(?:-u|--user) +[^\s:]+:(\S+)"""
)
_HADOOP = re.compile(r"(?i)(<name>[\w.-]*(?:password|secret|token|[._]key)</name>\s*<value>)([^<\n]+)")  # on two lines
_IN_URL = re.compile(r"://[^/:@\s]*:((?:(?!://)[^@\s])+)@")  # a run ends at the next URL, or many would take long
# An error often goes on after a word such as token, just where a secret would stand. That is what a reader needs.
_HARMLESS = re.compile(
    r"\b(authentication|connection|permission|context|dial|open|no|not|must|is|it|its|the|a|was|has|for|invalid|"
    r"expired|failed|unable|cannot|could|missing|unauthorized|forbidden|timeout|error|Invalid|Required)(?= [a-z])|"
    r"""\b[sS]ecrets? \\?"([a-z0-9.-]+)\\?"(?:$|[ :,.])|_?(?:PASS|PASSWORD|SECRET|TOKEN|KEY)", ?"(value)(?=")"""
)
# No pattern matches a text that has none of these. That spares most texts, and most of the time.
_HINTS = (
    "pass",
    "pw",
    "secret",
    "token",
    "auth",
    "key",
    "cred",
    "salt",
    "dsn",
    "cookie",
    "user",
    "secure",
    "identified",
    "@",
    "-u",
)
_NO_SECRETS = {"true", "false", "null", "none", "hidden", "|", "|-", ">", ">-", "", MASK}

# Where particular programs and formats have a password. The first group is what comes before it.
_IN_PLACE = [
    re.compile(pattern)
    for pattern in (
        r"(\b(?:mysql\w*|mariadb\w*)\b[^\n]{0,200}? -p)\S+",
        r"(\b(?:ldap\w+\b[^\n]{0,200}? -w|redis-cli\b[^\n]{0,200}? -a|sshpass -p|login\b[^\n]{0,200}? -p) *)\S+",
        r"((?:jdbc:oracle:\w+:|\b(?:sqlplus|expdp|impdp|sqlldr) +(?:-\w+ +){0,3})\w+/)[^@\s]+",
        r"(?i)([?&](?:sig|x-amz-signature|x-goog-signature)=)[^&\s\"']+",
        r"(\bBearer )[\w.~+/=-]{8,}",
        r"(\bAuthorization: ).+",
        r"(\bBasic )(?=[a-z]*[A-Z\d])[\w+/=]{8,}",
        r"(hooks\.slack\.com/)\S+",
        r"(://)[^/:@\s]{8,}(?=@)",
        r"(:)[^\s:]+(?=@tcp\()",
        r"(?i)(\b(?:pwd|password)=)\{[^}]*\}",  # ODBC
        r"(://[^/:@\s]{0,100}:)(?!\d{1,5}(?:[/\s]|$))[^\s\"']{1,200}(?=@)",  # not escaped, so it may hold @ and /
        # JSON, which may itself be text within JSON: a key, and an env entry.
        r"(?i)((?:password|passwd|secret|token|api_?key)\\+\" *: *\\+\")[^\"]*?(?=\\+\")",
        r"(?i)((?:pass|password|secret|token|_key)\\*\", *\\*\"value\\*\": *\\*\")[^\"]*?(?=\\*\")",
    )
]
JWT = re.compile(r"(?<![\w-])eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+")  # such as a Pod's own, which no Secret holds
_TOKEN = re.compile(r"(?:AKIA|ASIA)[A-Z0-9]{16}|\b(?:gh[opsur]_|github_pat_|glpat-|xox[abpr]-|sk[-_]|hvs\.)[\w-]{16,}")
_PEM_KEY = re.compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)")
_LONG_WORD = re.compile(r"[\w+/=-]{20,}")
_SWITCH = re.compile(r"(?=[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z])")
_BLOCK = re.compile(r"( *)[ -]*([\w.-]+): *(?:[|>][+-]?)?")


@functools.lru_cache(maxsize=4096)
def names_one(name: str, is_inside_one: bool = False) -> bool:
    is_meant = _ENDS_SO.search(name) or ((is_inside_one or _HAS_THE_WORD.search(name)) and not _BESIDE_ONE.search(name))
    return bool(is_meant) and not _ONLY_LOOKS_SO.search(name)


class Slot(NamedTuple):
    """Where a tree has a text or a number."""

    holder: Any
    key: Any
    name: str  # that it goes by
    is_credential: bool

    @property
    def text(self) -> str:
        return str(self.holder[self.key])

    @property
    def is_a_digest(self) -> bool:
        return bool(_DIGEST.search(self.name))


def slots(tree: Any, above: str = "", is_inside: bool = False) -> Iterator[Slot]:
    """All below a credential's name counts as one."""
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(tree, dict):
            name = str(tree.get("name", key) if key == "value" else key)  # as in a container's env
            is_selector = key == "key" and not _SELECTS_A_KEY.isdisjoint(tree)
            is_credential = names_one(name, is_inside) and not is_selector
        else:
            name = above
            is_credential = is_inside or (key > 0 and _asks_for_one(str(tree[key - 1])))
        if isinstance(child, (dict, list)):
            yield from slots(child, name, is_credential)
        elif child not in (None, "") and not isinstance(child, bool):
            yield Slot(tree, key, name, is_credential)


def _asks_for_one(argument: str) -> bool:
    """Whether it is a flag such as `--password`, whose value is the next of a container's args."""
    match = _FLAG.fullmatch(argument)
    return bool(match and not match[2] and names_one(match[1]))


def in_text(text: str) -> set[str]:
    """Those inside a larger text, which a program is likely to print by themselves."""
    if not any(map(text.lower().__contains__, _HINTS)):
        return set()
    found = {value for flag, value in _FLAG.findall(text) if names_one(flag)}
    found.update(_WITHOUT_A_SIGN.findall(text))
    found.update(value.strip() for groups in _FURTHER.findall(text) for value in groups)
    found.update(value.strip() for _name, value in _HADOOP.findall(text))
    found.update(form for password in _IN_URL.findall(text) for form in (password, unquote(password)))
    for slash, name, sign, value in _SETTING.findall(text):
        if names_one(name) and value[0] not in "|>" and not (slash and sign == ":"):
            found.add(value.strip("\"'"))
    harmless = {word for groups in _HARMLESS.findall(text) for word in groups} if found else set()
    return found - harmless - _NO_SECRETS


def hidden_in(text: str) -> str:
    """The text without what looks like a credential."""
    text = _HADOOP.sub(rf"\g<1>{MASK}", _PEM_KEY.sub(MASK, text))
    return "\n".join(map(_hidden_in_line, text.split("\n")))


@functools.lru_cache(maxsize=1024)  # thousands of objects have the same few messages
def _hidden_in_line(line: str) -> str:
    words = in_text(line)
    for pattern in _IN_PLACE:
        line = pattern.sub(rf"\g<1>{MASK}", line)
    line = _TOKEN.sub(MASK, JWT.sub(MASK, without_words(line, words)))
    return _LONG_WORD.sub(lambda word: MASK if _looks_drawn(word[0]) else word[0], line)


def without_words(line: str, words: set[str]) -> str:
    either = "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True) if word in line)
    return re.sub(rf"(?<![^\W_])(?:{either})(?![^\W_])", MASK, line) if either else line


def _looks_drawn(word: str) -> bool:
    """Letters of both cases and digits in quick turns, as in tokens and base64. Paths and names have whole words."""
    for part in re.split(r"[/_=-]", word):
        has_all = all(re.search(sort, part) for sort in ("[a-z]", "[A-Z]", "[0-9]"))
        if has_all and len(part) >= 8 and len(_SWITCH.findall(part)) >= max(3, len(part) // 6):
            return True
    return False


def block_below(line: str) -> tuple[str, ...]:
    """How the lines of its value begin, if this line is a credential's name alone, as in `password: |`."""
    start = _BLOCK.fullmatch(line)
    return (f"{start[1]} ", f"{start[1]}- ") if start and names_one(start[2]) else ()
