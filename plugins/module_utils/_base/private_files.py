"""Writes files that only their owner can read."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path


def write_tree(root: Path, files: Mapping[str, bytes], executable: Iterable[str] = ()) -> None:
    """Into a folder that is new."""
    marked = set(executable)
    for name, data in files.items():
        path = root / name
        for folder in reversed(path.relative_to(root).parents):
            (root / folder).mkdir(0o700, exist_ok=True)
        path.touch(0o700 if name in marked else 0o600)
        path.write_bytes(data)


def replace_text(path: str, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    folder = os.path.dirname(path)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False, encoding="utf-8", errors="replace") as file:
        file.write(text)
    os.replace(file.name, path)
