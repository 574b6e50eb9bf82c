"""The one masker. Whatever we print, return or put into a bundle passes a Redactor.

It hides the values that it has learnt to be secret, and then whatever looks like a credential.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable
from typing import Any

from .._base import credential_words, paths
from .._base.credential_words import MASK, Slot, slots
from .._base.objects import Object, Ref, clone, ref_of
from .._base.text_search import Needles
from . import secrets
from .kinds import CRD
from .secrets import ANYWHERE, LAST_APPLIED, SHORTEST, forms, is_sensitive, texts_in, with_texts

_ECHO = re.compile(
    r"""((?:Invalid|Unsupported|Duplicate) value: |, got )("(?:\\.|[^"\\])*"|&?[\w.\[\]]*\{(?:.*\}|.*))""", re.DOTALL
)
_BARE_KEY = re.compile(r"(?m)^[ -]*key: .*")  # in a manifest that is text. It is masked there, but not everywhere
_PLAIN_WORDS = {"true", "false", "null", "none", "hidden"}


class Redactor:
    """The wait and its diagnosis share one, from different threads."""

    def __init__(self, known: Iterable[str | None] = (), vaulted: Iterable[str] = ()) -> None:
        self._lock = threading.Lock()
        self._learnt: set[str] = set()  # a task meets each text several times
        self._values: set[str] = set()
        self._needles = Needles(SHORTEST, ANYWHERE)
        self._names: set[str] = set()
        self._vaulted: Needles | None = None
        self._vaulted_objects: set[tuple[str, str]] = set()  # by kind and name, as a document may have no namespace
        self.learn_secrets(known)
        self.learn_vaulted(vaulted)

    def learn_secrets(self, texts: Iterable[str | None]) -> None:
        unknown = {text for text in texts if text and text not in self._learnt}
        found = {form for text in unknown for form in forms(text) if len(form) >= SHORTEST} - _PLAIN_WORDS
        with self._lock:
            self._learnt |= unknown
            new = found - self._values
            names = "\n".join(self._names) if new else ""
            for value in new:
                if value not in names:
                    self._values.add(value)
                    self._needles.add(value)

    def learn_vaulted(self, texts: Iterable[str]) -> None:
        """They count as a Secret's data wherever they stand, and so does the value that one replaces."""
        for text in texts:
            encoded = list(secrets.inside_base64(text))
            self.learn_secrets([text, *encoded])
            self._vaulted = self._vaulted or Needles(SHORTEST, ANYWHERE)
            for form in (*forms(text), *encoded):
                if len(form) >= SHORTEST and form not in _PLAIN_WORDS:
                    self._vaulted.add(form)

    def learn_vaulted_objects(self, objects: Iterable[Object]) -> None:
        """Those of a vaulted file."""
        for obj in objects:
            self._vaulted_objects.add(_key(obj))
            self.learn_vaulted(() if obj["kind"] == "Secret" else secrets.own_texts(obj))

    def learn_names(self, refs: Iterable[Ref]) -> None:
        """What is part of an object's name is public. A mask in that name would hide the object, and give it away."""
        with self._lock:
            new = {part for ref in refs for part in (ref.namespace, ref.name)} - self._names
            self._names |= new
            names = "\n".join(map(str, new))
            if new and (public := {value for value in self._values if value in names}):
                self._values, self._needles = self._values - public, Needles(SHORTEST, ANYWHERE)
                for value in self._values:
                    self._needles.add(value)

    def learn(self, objects: Iterable[Object | None]) -> None:
        """Their names, and what their kinds make secret."""
        present = [obj for obj in objects if obj]
        self.learn_names(map(ref_of, present))
        for obj in filter(is_sensitive, present):
            if obj["kind"] == "Secret":
                self.learn_secrets(secrets.data_of_secret(obj))
            else:
                self.learn_credentials({str(at[-1]): paths.get(obj, at)} for at in secrets.secret_paths(obj))

    def learn_credentials(self, trees: Iterable[Any]) -> None:
        """Of Helm values or plain objects, those that go by a credential's name. The rest has images and host names."""
        found: list[str] = []
        for slot in (slot for tree in trees if tree.get("kind") != "CustomResourceDefinition" for slot in slots(tree)):
            # A short word below `auth` is a mode more often than a password.
            if slot.is_credential and (len(slot.text) >= ANYWHERE or credential_words.names_one(slot.name)):
                found.append(slot.text)
            elif not slot.text.isalnum():
                found += credential_words.in_text(_BARE_KEY.sub("", slot.text))
        self.learn_secrets(found)

    def learn_what_secrets_got(self, values: Iterable[Object], objects: Iterable[Object]) -> None:
        """The Helm values that a chart has put into one of its Secrets, if only as a part."""
        data = "\n".join(text for obj in objects if obj["kind"] == "Secret" for text in secrets.data_of_secret(obj))
        self.learn_secrets(text for text in texts_in(list(values)) if text in data)

    def mask(self, text: str) -> str:
        return credential_words.hidden_in(self.mask_known(text)) if text else text

    def mask_known(self, text: str) -> str:
        """For names, and for data that a playbook reads. There, a guess would do harm."""
        with self._lock:
            return credential_words.JWT.sub(MASK, self._needles.replace(text, MASK))

    def mask_all(self, value: Any) -> Any:
        return with_texts(value, self.mask)

    def for_result(self, obj: Object, reveal: bool = False) -> Object:
        """A secret field is left out, since a mask could end up being used as the password."""
        if not (is_sensitive(obj) or self._vaulted or self._vaulted_objects):
            return obj if reveal or "status" not in obj else {**obj, "status": self._known_in(obj["status"])}
        shown = clone(obj)
        paths.remove(shown, ("metadata", "annotations", LAST_APPLIED))
        if reveal:
            return shown
        self.learn([obj])
        for key, text in list((shown["metadata"].get("annotations") or {}).items()):
            if self.mask_known(str(text)) != str(text):  # other tools keep copies of the object too
                del shown["metadata"]["annotations"][key]
        for path in self._secret_paths(shown):
            paths.remove(shown, path)
        for slot in [slot for slot in slots(shown) if self._is_vaulted(slot)]:
            if isinstance(slot.holder, dict):
                del slot.holder[slot.key]
            else:
                slot.holder[slot.key] = self.mask_known(slot.text)
        return {**shown, "status": self._known_in(shown["status"])} if "status" in shown else shown

    def pair(self, before: Object | None, after: Object | None, names_only: bool = False) -> tuple[Object, Object]:
        """Two states of an object, for a diff or a plan. A value that is hidden still shows whether it has changed.

        With `names_only`, that is every value of a ConfigMap and of `env`.
        """
        real = before or {}, after or {}
        sides = clone(real[0]), clone(real[1])
        for side, own, other, word in zip(sides, real, reversed(real), ("before", "after")):
            paths.remove(side, ("metadata", "annotations", LAST_APPLIED))
            hidden = [*self._secret_paths(own), *(_settings_in(own) if names_only else ())] if own else []
            for path in hidden:
                paths.put(side, path, masked(paths.get(own, path), paths.get(other, path), word))
        if ref_of(before or after or {"kind": ""}).type == CRD:
            return sides  # a schema is full of credentials' names, and has no values
        old, new = (list(slots(side)) for side in sides)
        old_lines, new_lines = _named_lines(old), _named_lines(new)
        # What a vaulted value replaces has most likely come from the vault too, and so may a setting that is gone.
        replaced = {slot.name for slot in new if self._is_vaulted(slot)}
        if self._vaulted and before:
            settings = {slot.name for path in _settings_in(before) for slot in slots(_around(before, path))}
            replaced |= settings - {slot.name for slot in new}
        for slot in old:
            slot.holder[slot.key] = self._shown(slot, new_lines if after else None, "before", slot.name in replaced)
        for slot in new:
            slot.holder[slot.key] = self._shown(slot, old_lines if before else None, "after", False)
        return sides

    def _secret_paths(self, obj: Object) -> list[paths.Path]:
        return secrets.secret_paths(obj, _key(obj) in self._vaulted_objects)

    def _known_in(self, value: Any) -> Any:
        return with_texts(value, self.mask_known)

    def _is_vaulted(self, slot: Slot) -> bool:
        """Not if it has turned out to be public."""
        text = slot.text
        return bool(self._vaulted and self._vaulted.replace(text, MASK) != text and self.mask_known(text) != text)

    def _shown(self, slot: Slot, others: set[tuple[str, str]] | None, word: str, is_replaced: bool) -> Any:
        """`others` are the lines of the other side. A mask in a line that is not among them gets the word."""
        text = slot.text
        if text.startswith(MASK[:-1]):
            return slot.holder[slot.key]
        is_secret = slot.is_credential or slot.is_a_digest or "PRIVATE KEY" in text
        named = credential_words.in_text(text) if "\n" in text else set()  # a value may be below its name
        shown = []
        block: tuple[str, ...] = ()
        for line in text.splitlines():
            is_below = line.startswith(block)
            if not is_below:
                block = credential_words.block_below(line)
            is_new = others is None or (slot.name, line) not in others
            mark = f"[hidden, {word}]" if others is not None and is_new else MASK
            if is_secret or is_below or (is_replaced and is_new):
                shown.append(mark)
            else:
                shown.append(credential_words.without_words(self.mask(line), named).replace(MASK, mark))
        if shown == text.splitlines():
            return slot.holder[slot.key]
        return "\n".join(dict.fromkeys(shown) if is_secret else shown) + ("\n" if text.endswith("\n") else "")


def _key(obj: Object) -> tuple[str, str]:
    return ref_of(obj).type, ref_of(obj).name


def _named_lines(found: list[Slot]) -> set[tuple[str, str]]:
    return {(slot.name, line) for slot in found for line in slot.text.splitlines()}


def _around(obj: Object, path: paths.Path) -> Object:
    """The value at the path under the name that it goes by."""
    return dict(paths.get(obj, path[:-1])) if path[-1] == "value" else {str(path[-1]): paths.get(obj, path)}


def _settings_in(obj: Object) -> list[paths.Path]:
    """A ConfigMap's data, and the values of `env` at any depth."""

    def of_env(value: Any, above: paths.Path) -> Iterable[paths.Path]:
        if above[-1:] == ("env",):
            yield from ((*above, *path) for path in paths.expand(value, (paths.ANY, "value")))
        elif isinstance(value, (dict, list)):
            for step in paths.expand(value, (paths.ANY,)):
                yield from of_env(paths.get(value, step), (*above, *step)) if step != (paths.ANY,) else ()

    if ref_of(obj).type == "ConfigMap":
        return [(key,) for key in ("data", "binaryData") if key in obj]
    return [] if ref_of(obj).type == CRD else list(of_env(obj.get("spec") or obj.get("template"), _top(obj)))


def _top(obj: Object) -> paths.Path:
    return ("spec",) if obj.get("spec") else ("template",)


def masked(value: Any, other: Any, word: str) -> Any:
    """Only its keys, and whether each value differs from the other's."""
    if isinstance(value, dict):
        others = other if isinstance(other, dict) else {}
        return {key: masked(child, others.get(key, paths.MISSING), word) for key, child in value.items()}
    return MASK if other is paths.MISSING or other == value else f"[hidden, {word}]"


def without_echoes(message: str, given: Any = None, public: Iterable[Ref] = ()) -> str:
    """The server and Helm quote values that they dislike, and at times the whole object.

    `given` is what they were given, if all of that is secret.
    """

    def replace(match: re.Match[str]) -> str:
        preamble, echo = match.groups()
        is_type = re.fullmatch(r'"(null|string|integer|number|boolean|object|array)"', echo)
        return preamble + MASK if len(echo) > 150 or (given is not None and not is_type) else match[0]

    redactor = Redactor()
    redactor.learn_names(public)
    redactor.learn_secrets(texts_in(given))
    return redactor.mask_known(_ECHO.sub(replace, message))


def without_echoes_of(message: str, body: Object) -> str:
    """For what the server says of an object."""
    given = [paths.get(body, path) for path in secrets.secret_paths(body)]
    if body["kind"] == "Secret":
        given += secrets.data_of_secret(body)
    return without_echoes(message, given if is_sensitive(body) else None, [ref_of(body)])
