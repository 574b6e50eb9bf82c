"""Finds which of the user's files in site-config are named by another.

A file that a kustomization, a generator or a transformer names is read through that one. So it must not be listed in
Viya's kustomization a second time, nor be reported as unused.
"""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import dig, entries
from ...module_utils._base.yaml_reader import read_documents

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
_LISTS_OF_FOLDERS = ("resources", "bases", "components", "transformers", "generators")
_PATH_STARTS = re.compile(r"^|(?<=[\s=\"'\[,])")
_COMMENT = re.compile(r"(^|\s)#.*")


def is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml")) and not posixpath.basename(path).startswith(".")


class Mentions:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._texts = {path: data.decode() for path, data in files.items() if is_yaml(path)}
        self._patches: set[str] = set()
        self._folders: set[str] = set()
        for path, document in self._documents():
            if posixpath.basename(path) in KUSTOMIZATIONS:
                for key in _LISTS_OF_FOLDERS:
                    self._folders.update(_from(posixpath.dirname(path), entry) for entry in _listed(document, key))
            elif dig(document, "apiVersion") != "builtin":
                continue
            for spelling in _patch_files(document):
                self._patches.update(_meanings(spelling, path))

    def names(self, path: str) -> bool:
        """Whether another file names this very one, and not just one of the same name elsewhere.

        Any text counts, since a generator or a plugin may name its input in any field.
        """
        folder, name = posixpath.split(path)
        if name in KUSTOMIZATIONS and folder in self._folders:
            return True
        for other, text in self._texts.items():
            if other == path or name not in text:
                continue
            for line in text.splitlines():
                spellings = _spellings(_COMMENT.sub("", line), name)
                if any(path in _meanings(spelling, other) for spelling in spellings):
                    return True
        return False

    def names_as_patch(self, path: str) -> bool:
        return path in self._patches

    def _documents(self) -> Iterator[tuple[str, Any]]:
        for path, text in self._texts.items():
            with contextlib.suppress(ConvoyError):  # told where the file is sorted, unless it is a generator's input
                yield from ((path, document.value) for document in read_documents(text, path))


def _listed(document: Any, key: str) -> list[str]:
    value = dig(document, key)
    if not isinstance(value, list):
        return []
    return [entry for entry in value if isinstance(entry, str)]


def _patch_files(document: Any) -> list[str]:
    """The fields in which a kustomization or a built-in transformer names a patch's file."""
    holders = [document, *entries(document, "patches"), *entries(document, "patchesJson6902")]
    single = [holder["path"] for holder in holders if isinstance(dig(holder, "path"), str)]
    return [*single, *_listed(document, "paths"), *_listed(document, "patchesStrategicMerge")]


def _spellings(line: str, name: str) -> list[str]:
    """Each piece of the line that may be a path to a file of that name."""
    spellings = []
    for match in re.finditer(rf"{re.escape(name)}(?![\w./-])", line):
        head = line[: match.end()]
        spellings += [head[start.start() :] for start in _PATH_STARTS.finditer(head)]
    return spellings


def _meanings(spelling: str, file: str) -> set[str]:
    """A path counts from the kustomization that reads the file, which may be in any folder above it."""
    return {_from(folder.as_posix(), spelling) for folder in PurePosixPath(file).parents}


def _from(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
