"""Reads a vars file so that each value keeps what was typed: 2023.10 has its zero, and a password its braces."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...module_utils._base import yaml_scalars
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._base.words import type_name
from ...module_utils._base.yaml_reader import line_of, read_documents


class Unquoted(str):
    """Its type is decided by the setting that it is for."""

    def resolved(self) -> Any:
        """As Ansible would read it, for a value whose type nothing states."""
        value = yaml_scalars.resolve(self)
        is_odd = self in ("y", "Y", "n", "N") or (
            not isinstance(value, bool) and "e" in self.lower() and "." not in self
        )
        return str(self) if is_odd or isinstance(value, str) else value


class Literal(str):
    """Never a template: it was tagged !unsafe or !vault."""


class VarsFile:
    def __init__(self, text: str, name: str, decrypt: Callable[[str], str]) -> None:
        def scalar(value: str, tag: str | None, unquoted: bool) -> Any:
            if tag in ("!vault", "!vault-encrypted"):
                return Literal(decrypt(value))
            if tag == "!unsafe":
                return Literal(value)
            if tag or not unquoted:
                return value
            return None if yaml_scalars.resolve(value) is None else Unquoted(value)

        documents = read_documents(text, name, scalar)
        self.name, self._text = name, text
        self._line = documents[0].line if documents else 1
        if len(documents) > 1:
            raise ConvoyError(
                f"{name}, line {documents[1].line}: a second document starts here.", "Remove the --- above it."
            )
        self.values: Object = documents[0].value if documents else {}
        if not isinstance(self.values, dict):
            raise ConvoyError(f"{name} holds {type_name(self.values)}, not variables.", "Write them as NAME: value.")

    def refers_to(self, name: str) -> bool:
        """Whether one of the file's templates uses that variable."""
        return bool(re.search(rf"\{{[{{%][^}}]*(?<![\w.]){re.escape(name)}\b", self._text))

    def place(self, path: tuple[str | int, ...]) -> str:
        return f"{self.name}, line {line_of(self._text, self._line, path)}"
