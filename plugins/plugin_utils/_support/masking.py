"""Keeps secrets out of a bundle: first every value that is known to be one, and then whatever looks like one."""

from __future__ import annotations

import base64
import contextlib
import re
from typing import Any

from ...module_utils._base.objects import Object, clone, dig, new_object
from ...module_utils._batch.explain.gate import WITHHELD, Gate, secrets_of
from ...module_utils._batch.report.veil import Veil
from ...module_utils._batch.secrets import Redactor, with_texts
from .._settings.model import Settings
from .._settings.table import SETTINGS

# Operators put these into a Secret beside the password. Masking them would hide where a connection fails.
_ADDRESS_KEY = re.compile(r"(?i)(?:.*[-_.])?(?:host|hostname|port|dbname|database|namespace)")
_DOCKER_AUTH = re.compile(rb'"auth": *"([\w+/=]+)"')
# An error often goes on after a word such as token, just where a secret would stand. That is what a reader needs.
_HARMLESS = re.compile(
    r"\b(authentication|connection|permission|context|dial|open|no|not|must|is|was|has|for|invalid|expired|failed|"
    r"unable|cannot|could|missing|unauthorized|forbidden|timeout|error)(?= [a-z])|"
    r"""\bsecrets? \\?"([a-z0-9.-]+)\\?" (?:not found|is forbidden|already exists)|"messageKey": ?"([\w.]+)"|"""
    r"""_?(?:PASS|PASSWORD|SECRET|TOKEN|KEY)", ?"(value)(?=")"""
)


def _harmless_in(line: str) -> set[str]:
    words: set[str] = set()
    for groups in _HARMLESS.findall(line):
        words.update(filter(None, groups))
    return words


def _secret_part(secret: Object) -> Object:
    """Without its addresses, and with the passwords that a registry login holds in base64."""
    data = {key: value for key, value in (secret.get("data") or {}).items() if not _ADDRESS_KEY.fullmatch(key)}
    inside: dict[str, str] = {}
    for value in data.values():
        with contextlib.suppress(ValueError):
            for login in _DOCKER_AUTH.findall(base64.b64decode(value)):
                inside[str(len(inside))] = base64.b64decode(login).decode().partition(":")[2]
    return {**secret, "data": data, "stringData": inside} if secret else {}


class Mask:
    def __init__(self, settings: Settings, secrets: dict[str, Object], objects: list[Object]) -> None:
        """`secrets` by name, empty for one that does not exist. `objects` may hold credentials under telling names."""
        secrets = {name: _secret_part(secret) for name, secret in secrets.items()}
        own = [settings.values[name] for name, setting in SETTINGS.items() if setting.secret]
        own += [server["password"] for server in settings.servers.values()]
        of_variables = new_object("v1", "Secret", "-", stringData={str(n): text for n, text in enumerate(own) if text})
        self._veil = Veil([], [of_variables, *filter(None, secrets.values()), *objects])
        self._redactor = Redactor()
        self._gate = Gate(self._redactor, lambda namespace, name: secrets.get(name))

    def may_quote(self, pod: Object) -> bool:
        """A container can print any Secret of its Pod, so all of them must be known."""
        return self._gate.learn(pod["metadata"]["namespace"], secrets_of(pod))

    def pod(self, pod: Object) -> Object:
        quotable, _events = self._gate.pod(clone(pod), [])
        quotable["metadata"].pop("managedFields", None)
        veiled, _other = self._veil.pair(quotable, None)
        masked: Object = self.tree(veiled)
        return masked

    def event_of(self, pod: Object, event: Object) -> Object:
        """The kubelet's may quote what a probe has printed, and those of other programs anything."""
        source = dig(event, "source", "component") or event.get("reportingComponent")
        if source not in ("kubelet", "default-scheduler") and not self.may_quote(pod):
            return {**event, "message": WITHHELD}
        _pod, events = self._gate.pod(pod, [event])
        return events[0]

    def text(self, text: str) -> str:
        return self._redactor.mask(self._veil.text(text, _harmless_in))

    def tree(self, value: Any) -> Any:
        return with_texts(value, self.text)
