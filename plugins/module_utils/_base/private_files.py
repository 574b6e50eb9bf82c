"""Writes files that only their owner can read, and temporary ones that do not outlive the task."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

# `read` returns when our end of its input closes, which the kernel sees to however we end.
_SWEEPER = 'trap "" HUP INT TERM; read -r line; rm -rf -- "$1"'


@contextlib.contextmanager
def private_folder(prefix: str, parent: str | Path | None = None) -> Iterator[str]:
    """The one way to a temporary file.

    No `finally` runs when Ansible's worker gets a signal, or when `async` kills a module. So a process outside
    our process group stands by to remove the folder.
    """
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as folder:
        sweeper = subprocess.Popen(
            ["/bin/sh", "-c", _SWEEPER, "convoy-sweeper", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield folder
        finally:
            sweeper.communicate(b"\n")


def write_tree(root: Path, files: Mapping[str, bytes], executable: Iterable[str] = ()) -> None:
    """Into a folder that is new."""
    marked = set(executable)
    for name, data in files.items():
        path = root / name
        for folder in reversed(path.relative_to(root).parents):
            (root / folder).mkdir(0o700, exist_ok=True)
        path.touch(0o700 if name in marked else 0o600)
        path.write_bytes(data)


def write_json(folder: str, name: str, content: object) -> str:
    """Into a new file, whose path it returns."""
    write_tree(Path(folder), {name: json.dumps(content).encode()})
    return os.path.join(folder, name)


def replace_text(path: str, text: str) -> None:
    """A reader sees the old text or the new, never a part."""
    with private_folder(".convoy-", os.path.dirname(path)) as folder:
        write_tree(Path(folder), {"new": text.encode(errors="replace")})
        os.replace(os.path.join(folder, "new"), path)
