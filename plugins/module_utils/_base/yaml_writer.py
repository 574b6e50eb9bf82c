"""Writes YAML that kubectl, kustomize and Helm read back as the same values."""

from __future__ import annotations

from typing import Any

import yaml

from .yaml_scalars import resolve


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """PyYAML would leave y, 1e3 and 0o7 unquoted."""
    style = "|" if "\n" in text else None if resolve(text) == text else "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def dump(*documents: Any) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=1 << 30, allow_unicode=True)
