"""Reads a tfvars file of viya4-iac-aws, with the conversions that Terraform makes for each variable's type."""

from __future__ import annotations

import ipaddress
import json
from typing import Any

from .._base.errors import ConvoyError, missing_library
from .._base.files import read_text
from .._base.objects import Object
from .._base.words import type_name

_MAX_TFVARS = 1024 * 1024
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Tfvars:
    """The file's variables, by type. One that is null or empty text counts as not given."""

    def __init__(self, path: str) -> None:
        self.path = path
        written = _parse(path)
        self.values = {key: value for key, value in written.items() if value not in (None, "null", "")}
        self.emptied = written.keys() - self.values.keys()

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if isinstance(value, (dict, list)):
            raise self._wrong(key, value, "text", '"..."')
        return str(value)

    def flag(self, key: str, default: bool) -> bool:
        value = self.values.get(key, default)
        word = str(value).lower()
        if word not in _BOOLEANS:
            raise self._wrong(key, value, "true or false", f"{key} = false")
        return _BOOLEANS[word]

    def count(self, name: str, value: object) -> int:
        """A whole number, which Terraform also takes in quotes."""
        try:
            return int(float(str(value)))
        except (ValueError, OverflowError):
            raise self._wrong(name, value, "a whole number", "5") from None

    def texts(self, key: str, default: list[str]) -> list[str]:
        value = self.values.get(key, default)
        if not isinstance(value, list):
            raise self._wrong(key, value, "a list", '["..."]')
        return list(map(str, value))

    def mapping(self, key: str, default: Object) -> Object:
        value = self.values.get(key, default)
        if not isinstance(value, dict):
            raise self._wrong(key, value, "a map", "{ name = { ... } }")
        return value

    def lists(self, key: str, default: dict[str, list[str]]) -> dict[str, list[str]]:
        """A map that is given replaces the default whole: Terraform merges nothing in."""
        value = self.values.get(key, default)
        if not isinstance(value, dict) or not all(isinstance(entry, list) for entry in value.values()):
            raise self._wrong(key, value, "a map of lists", '{ "private" = ["..."] }')
        return {name: list(map(str, entry)) for name, entry in value.items()}

    def require_range(self, key: str, cidr: str) -> None:
        try:
            is_range = str(ipaddress.IPv4Network(cidr)) == cidr
        except ValueError:
            is_range = False
        if not is_range:
            raise ConvoyError(
                f"{self.path}: {key} holds '{cidr}', which is not a CIDR range.",
                "Write the range's first IPv4 address and its length, like 192.168.0.0/18.",
            )

    def _wrong(self, key: str, value: object, wanted: str, example: str) -> ConvoyError:
        return ConvoyError(f"{self.path}: {key} is {type_name(value)}, not {wanted}.", f"Write it like {example}.")


def _parse(path: str) -> Object:
    """No error quotes the file, which may hold credentials."""
    text = read_text(path, "the tfvars file")
    if len(text) > _MAX_TFVARS:
        raise ConvoyError(f"{path} is larger than the limit of 1 MiB.", "Give the tfvars file, not the state.")
    try:
        values = json.loads(text) if path.endswith(".json") or text.lstrip().startswith("{") else _hcl(text, path)
    except json.JSONDecodeError as error:
        raise ConvoyError(f"{path}, line {error.lineno}: {error.msg}.", "Correct the JSON.") from None
    if not isinstance(values, dict) or not values.get("prefix"):
        raise ConvoyError(f"{path} sets no prefix, so it is not a tfvars file of viya4-iac-aws.", "Check the path.")
    return values


def _hcl(text: str, path: str) -> Any:
    try:
        import hcl2
        from lark.exceptions import LarkError

        options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False)
    except (ImportError, AttributeError):
        raise missing_library("'python-hcl2>=8'", "to read a tfvars file") from None
    try:
        return hcl2.loads(text + "\n", serialization_options=options)
    except (LarkError, RuntimeError) as error:
        line = getattr(error, "line", None)
        where = f"{path}, line {line}" if line else path
        raise ConvoyError(f"{where}: this is not valid HCL.", "Check it with terraform fmt.") from None
