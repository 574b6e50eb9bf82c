"""Writes the part of the deploy folder that this collection owns: all of it, or after a failure none.

The new files are written to a temporary folder inside it and then renamed into place. Each rename is undone if a later
one fails, so that a later step never deploys half of one build and half of another.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping
from pathlib import Path

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.private_files import private_folder, write_tree
from .side_files import SITE_DEFAULT

_WHOLLY_OURS = ("sas-bases", "site-config/vdm", "operator-deploy-clusterwide", "operator-deploy-namespace")


def outdated(root: Path, files: Mapping[str, bytes]) -> list[str]:
    """The files, and the folders that are replaced as a whole, that are not as they should be."""

    def part_of(name: str) -> str:
        return next((tree for tree in _WHOLLY_OURS if name.startswith(f"{tree}/")), name)

    wrong = differing(root, files)
    for tree in _WHOLLY_OURS:
        present = [str(path.relative_to(root)) for path in (root / tree).rglob("*") if path.is_file()]
        wrong += [name for name in present if name not in files]
    return sorted({part_of(name) for name in wrong})


def differing(root: Path, files: Mapping[str, bytes]) -> list[str]:
    return [name for name, data in files.items() if not _holds(root / name, data, private=name != SITE_DEFAULT)]


def _holds(path: Path, data: bytes, private: bool) -> bool:
    try:
        return path.read_bytes() == data and not (private and path.stat().st_mode & 0o077)
    except OSError:
        return False


def replace(root: Path, files: Mapping[str, bytes], executable: Collection[str], parts: list[str]) -> None:
    prefixes = tuple(f"{part}/" for part in parts)
    wanted = {name: data for name, data in files.items() if f"{name}/".startswith(prefixes)}
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        with private_folder(".convoy-", root) as folder, contextlib.ExitStack() as undo:
            new = Path(folder, "new")
            write_tree(new, wanted, executable)
            for number, part in enumerate(parts):
                target = root / part
                target.parent.mkdir(0o700, parents=True, exist_ok=True)
                set_aside = Path(folder, str(number))
                for source, destination in ((target, set_aside), (new / part, target)):
                    if source.exists() or source.is_symlink():
                        source.rename(destination)
                        undo.callback(destination.rename, source)
            root.chmod(0o700)  # viya4-deployment leaves the licence and logins readable by the group
            undo.pop_all()
    except OSError as error:
        raise ConvoyError(
            f"Cannot write the deploy folder {root}: {error.strerror}: {error.filename}. It is as it was.",
            "Correct that, or set another BASE_DIR.",
        ) from None
