"""Masks the secrets in whole objects and logs, for diffs, plans and support bundles.

Kubernetes marks only Secrets as secret, yet passwords also sit in ConfigMaps, variables and arguments. So this goes by
names and shapes as well, and would rather hide too much. A value that is hidden still shows whether it has changed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any

from ..._base import credential_words, paths
from ..._base.objects import Object, Ref, ref_of
from ..._base.text_search import Needles
from ..kinds import CRD
from ..secrets import LAST_APPLIED, MASK, SHORTEST, forms, is_sensitive, masked_pair, secret_texts

_SHORTEST_WORD = 4  # a shorter secret is masked only under a credential's name, or every 1 and 2 would be
_NO_SECRETS = ("true", "false", "null", "hidden")
_LOOKS_SECRET = re.compile(
    r"(?:AKIA|ASIA)[A-Z0-9]{16}|\b(?:gh[opsur]_|github_pat_|glpat-|xox[abpr]-|sk[-_]|hvs\.)[\w-]{16,}|"
    r"(?<=hooks\.slack\.com/)\S+|(?<=Bearer )\S+|(?<=Basic )[\w+/=]{8,}|"
    r"(?<=://)[^/:@\s]{8,}(?=@)|(?<=:)[^\s:]+(?=@tcp\()|(?<=Authorization: ).+|"
    # Letters of both cases with digits, as in tokens and in base64. Names and digests have no capitals.
    r"(?<![\w+/=-])(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])(?=[\w+/=-]*[A-Z])[\w+/=-]{20,}"
)
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?\s*(?:=>|[:=>])\s*(?=("[^"]+"|'[^']+'|[^\s"',;<]+))|"""
    r"""(?<![\w.-])([\w.-]+) +(?=(\w\S*))"""
)
_FURTHER = re.compile(
    r"""(?im)(?:pass(?:word|wd)?|secret|token|identified by)["']?[ ,]+(?:value=)?["']([^"'\n]+)|"""  # SQL, PHP, XML
    r"""name: *["']?\w*(?:password|secret|token|_key)["']?\s+value: *["']?([^"'\n]+)|"""  # an env entry as text
    r"""^[ -]*[\w.-]*password *[:=] *([^|>"'\n][^\n]*)|"""  # a phrase
    r"""://[^/:@\s]*:([^/\s]+)@|(?:-u|--user) +[^\s:]+:(\S+)"""
)
# Where particular programs and formats have a password. The first group is what comes before it.
_IN_PLACE = [
    re.compile(pattern)
    for pattern in (
        r"(\b(?:mysql\w*|mariadb\w*)\b[^\n]{0,200}? -p)\S+",
        r"(\b(?:ldap\w+\b[^\n]{0,200}? -w|redis-cli\b[^\n]{0,200}? -a|sshpass -p|login\b[^\n]{0,200}? -p) *)\S+",
        r"((?:jdbc:oracle:\w+:|\b(?:sqlplus|expdp|impdp|sqlldr) +(?:-\w+ +){0,3})\w+/)[^@\s]+",
        r"(?i)([?&](?:sig|x-amz-signature|x-goog-signature)=)[^&\s\"']+",
        r"(\bBearer )[\w.~+/=-]{8,}",
        r"(?i)(\b(?:pwd|password)=)\{[^}]*\}",  # ODBC
        r"(://[^/:@\s]{0,100}:)(?!\d{1,5}(?:[/\s]|$))[^\s\"']{1,200}(?=@)",  # not escaped, so it may hold @ and /
        # JSON, which may itself be text within JSON: a key, and an env entry.
        r"(?i)((?:password|passwd|secret|token|api_?key)\\+\" *: *\\+\")[^\"]*?(?=\\+\")",
        r"(?i)((?:pass|password|secret|token|_key)\\*\", *\\*\"value\\*\": *\\*\")[^\"]*?(?=\\*\")",
    )
]
_PEM_KEY = re.compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)")
_WITHOUT_A_SIGN = ("password", "passwd", "requirepass", "masterauth")  # as in netrc and redis.conf
_BLOCK = re.compile(r"( *)[ -]*([\w.-]+): *(?:[|>][+-]?)?")
_ALSO_A_NAME = re.compile(r"(?i)secret_?key(?!ref|name)|^securejson|dsn$|cookie$|^userlist|authorization$")
_FLAG = re.compile(r"--?([\w.-]+)(?: +(\S+))?")
_DIGEST = re.compile(r"(?i)checksum|hash")  # of a Secret, it would let a password be guessed
_BARE_KEY = re.compile(r"(?m)^[ -]*key: .*")  # in a manifest that is text. It is masked there, but not everywhere
_SELECTS_A_KEY = {"name", "operator", "path", "effect", "value"}  # beside one of these, `key` is a label or a file


class Veil:
    def __init__(self, all_values: list[Object], objects: list[Object], others: Iterable[Ref] = ()) -> None:
        """Helm values and objects, of before and after. Of `others` only the names matter."""
        objects = [obj for obj in objects if ref_of(obj).type != CRD]
        found = _secrets_in(all_values, objects)
        # What is part of an object's name is public, and a mask in that name would give it away.
        names = "\n".join(f"{ref.namespace}/{ref.name}" for ref in (*map(ref_of, objects), *others))
        words = {text for text in found if len(text) >= _SHORTEST_WORD and text not in names}
        self._short = {word for word in words if len(word) < SHORTEST}  # masked only where they stand alone
        self._needles = Needles(SHORTEST)
        for word in words - self._short:
            self._needles.add(word)

    def pair(self, before: Object | None, after: Object | None) -> tuple[Object, Object]:
        sides = masked_pair(before or {}, after or {})
        for side in sides:
            paths.remove(side, ("metadata", "annotations", LAST_APPLIED))
        if ref_of(before or after or {"kind": ""}).type == CRD:
            return sides  # a schema is full of such names, and has no values
        old, new = sides
        old_lines, new_lines = _named_lines(old), _named_lines(new)
        for side, other_lines, word in ((old, new_lines, "before"), (new, old_lines, "after")):
            others = other_lines if old and new else None
            for holder, key, name, is_credential in list(_slots(side)):
                holder[key] = self._masked(holder[key], name, is_credential, others, word)
        return sides

    def text(self, text: str, harmless_in: Callable[[str], Set[str]]) -> str:
        """For a log or a message. `harmless_in` gives the words of a line that only stand where a secret might."""
        lines = _PEM_KEY.sub(MASK, text).split("\n")
        return "\n".join(self._line(line, set(), harmless_in(line) - self._short) for line in lines)

    def _masked(
        self, value: Any, name: str, is_credential: bool, others: set[tuple[str, str]] | None, word: str
    ) -> Any:
        """`others` are the lines of the other side. A mask in a line that is not among them gets the word."""
        text = str(value)
        if text.startswith(MASK[:-1]):
            return value
        shown = []
        named = set(_in_text(text)) if "\n" in text else set()  # a name and its value may be on two lines
        block: tuple[str, ...] = ()  # the indentation of the lines below one such as `password: |`
        for line in text.splitlines():
            is_below = line.startswith(block)
            if not is_below:
                block = _block_below(line)
            mark = MASK if others is None or (name, line) in others else f"[hidden, {word}]"
            if is_credential or is_below or "PRIVATE KEY" in text:
                shown.append(mark)
            else:
                shown.append(self._line(line, named).replace(MASK, mark))
        if shown == text.splitlines():
            return value
        if is_credential:
            shown = list(dict.fromkeys(shown))
        ending = "\n" if text.endswith("\n") else ""
        return "\n".join(shown) + ending

    def _line(self, line: str, named: set[str], spared: Set[str] = frozenset()) -> str:
        known = (word for word in (*self._short, *named) if word in line)
        short = {*_in_text(line), *known} - {*_NO_SECRETS, MASK, ""}
        line = self._needles.replace(line, MASK)
        for pattern in _IN_PLACE:
            line = pattern.sub(rf"\g<1>{MASK}", line)
        for word in sorted(short - spared, key=len, reverse=True):
            line = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", MASK, line)
        return _LOOKS_SECRET.sub(MASK, line)


def _secrets_in(all_values: list[Object], objects: list[Object]) -> set[str]:
    """Every text that is or looks like a secret, in each form in which it might be printed."""
    found: set[str] = set()
    for obj in filter(is_sensitive, objects):
        found.update(secret_texts(obj))
    in_secrets = "\n".join(found)
    for values in all_values:
        for _name, text, _is_credential in _leaves(values):
            if len(text) >= _SHORTEST_WORD and text in in_secrets:
                found.update(forms(text))
        for text in credential_words.in_values(values):
            found.update(forms(text))
    for obj in objects:
        for name, text, is_credential in _leaves(obj):
            if is_credential and not _DIGEST.search(name):
                found.update(forms(text))
            else:
                found.update(_in_text(_BARE_KEY.sub("", text)))
    return found


def _named_lines(obj: Object) -> set[tuple[str, str]]:
    """Each line of each value, with the name that the value goes by."""
    lines = set()
    for name, text, _is_credential in _leaves(obj):
        for line in text.splitlines():
            lines.add((name, line))
    return lines


def _block_below(line: str) -> tuple[str, ...]:
    """How the lines of its value begin, if this line is a credential's name alone."""
    start = _BLOCK.fullmatch(line)
    if not start:
        return ()
    indent, name = start.groups()
    return (f"{indent} ", f"{indent}- ") if _names_one(name) else ()


def _in_text(text: str) -> Iterator[str]:
    yield from (found for found in credential_words.in_text(text) if found not in ("|", "|-", ">", ">-"))
    yield from (value for flag, value in _FLAG.findall(text) if value and _names_one(flag))
    for groups in _FURTHER.findall(text):
        yield from (found.strip() for found in groups if found.strip())
    for name, value, word, following in _SETTING.findall(text):
        if (name and _names_one(name) and value[0] not in "|>") or word.lower() in _WITHOUT_A_SIGN:
            yield (value or following).strip("\"'")


def _names_one(name: str, is_inside_one: bool = False) -> bool:
    return credential_words.names_one(name, is_inside_one) or bool(_ALSO_A_NAME.search(name))


def _asks_for_one(argument: str) -> bool:
    """Whether it is a flag such as `--password`, whose value is the next of a container's args."""
    match = _FLAG.fullmatch(argument)
    if not match:
        return False
    flag, value = match.groups()
    return not value and _names_one(flag)


def _leaves(tree: Any) -> Iterator[tuple[str, str, bool]]:
    return ((name, str(holder[key]), is_credential) for holder, key, name, is_credential in _slots(tree))


def _slots(tree: Any, above: str = "", is_inside: bool = False) -> Iterator[tuple[Any, Any, str, bool]]:
    """Where each text and number is, the name that it goes by, and whether that is a credential's."""
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(tree, dict):
            name = str(tree.get("name", key) if key == "value" else key)  # as in a container's env
            is_selector = key == "key" and not _SELECTS_A_KEY.isdisjoint(tree)
            is_credential = bool(_DIGEST.search(name)) or (_names_one(name, is_inside) and not is_selector)
        else:
            name = above
            is_credential = is_inside or (key > 0 and _asks_for_one(str(tree[key - 1])))
        if isinstance(child, (dict, list)):
            yield from _slots(child, name, is_credential)
        elif child not in (None, "") and not isinstance(child, bool):
            yield tree, key, name, is_credential
