"""Writes YAML that kubectl, kustomize and Helm read back as the same values."""

from __future__ import annotations

import contextlib
from typing import Any

from .yaml_scalars import resolve

with contextlib.suppress(ImportError):  # each task first tells the user what is missing
    import yaml


def dump(*documents: Any) -> str:
    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    Dumper.add_representer(str, _text)
    return yaml.dump_all(documents, Dumper=Dumper, sort_keys=False, width=1 << 30, allow_unicode=True)


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    """PyYAML would leave y, 1e3 and 0o7 unquoted."""
    style = None
    if "\n" in text:
        style = "|"
    elif resolve(text) != text:
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)
