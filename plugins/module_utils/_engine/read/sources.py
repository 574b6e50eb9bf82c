"""Turns `src` into named texts: files, folders, kustomizations and URLs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ..._base import files, programs
from ..._base.errors import ConvoyError
from ..._base.words import type_name
from ..model import Origin

_EXTENSIONS = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_KUSTOMIZE_SECONDS = 600


class Source(NamedTuple):
    name: str
    text: str
    omit: str = ""  # in a rendered template, the text that stands for Ansible's `omit`
    is_vaulted: bool = False

    def packed(self) -> dict[str, Any]:
        """The form in which the action plugin hands what it read to the module, as an entry of `src`."""
        return {f"_{key}": value for key, value in self._asdict().items()}

    @classmethod
    def is_packed(cls, entry: object) -> bool:
        return isinstance(entry, dict) and set(entry) == {f"_{key}" for key in cls._fields}

    def without_omitted(self, value: Any, line: int) -> Any:
        """Of the document that begins at that line."""
        return _without(value, self.omit, Origin(self.name, line, self.text), ()) if self.omit else value


def _without(value: Any, mark: str, origin: Origin, path: tuple[str | int, ...]) -> Any:
    if isinstance(value, dict):
        return {
            _without(key, mark, origin, path): _without(child, mark, origin, (*path, key))
            for key, child in value.items()
            if child != mark
        }
    if isinstance(value, list):
        return [_without(child, mark, origin, (*path, n)) for n, child in enumerate(value) if child != mark]
    if isinstance(value, str) and mark in value:
        raise ConvoyError(f"{origin.at(*path)}: omit is only part of this value.", "Omit all of it, or give a default.")
    return value


def is_url(entry: str) -> bool:
    return entry.lower().startswith(("http://", "https://", "ftp://"))


def gather(src: Any, env: Mapping[str, str], option: str = "src") -> Iterator[Source]:
    for entry in src if isinstance(src, list) else [src]:
        if Source.is_packed(entry):
            yield Source(*(entry[f"_{key}"] for key in Source._fields))
            continue
        check_entry(entry, option)
        if is_url(entry):
            from .download import download  # few tasks need urllib

            yield Source(*download(entry, env))
        else:
            yield from read_path(files.expand_home(entry, env), env)


def check_entry(entry: Any, option: str) -> None:
    if not isinstance(entry, str) or not entry.strip():
        raise ConvoyError(f"An entry of {option} is {type_name(entry or None)}.", "Give a file, a folder or a URL.")
    if "\n" in entry.strip():
        raise ConvoyError(f"{option} holds several lines of text, not a path.", "Give YAML text as definition.")


def read_path(
    path: str, env: Mapping[str, str], decrypt: Callable[[bytes, str], bytes] | None = None
) -> Iterator[Source]:
    if not os.path.lexists(path):
        raise ConvoyError(
            f"src {path} does not exist on {os.uname().nodename}, where the task runs.",
            "Check the path; for a file on the controller, set remote_src: false.",
        )
    for found in _walk(path, set()):
        if os.path.isdir(found):
            yield Source(f"the kustomize build of {found}", _kustomize(found, env))
        else:
            data = files.read_bytes(found, "the manifest")
            plain = decrypt(data, found) if decrypt else data
            yield Source(found, files.decode(plain, found), is_vaulted=plain is not data)


def _walk(path: str, visited: set[str]) -> Iterator[str]:
    """Manifest files and kustomization folders, in name order. Hidden entries are passed over."""
    if not os.path.isdir(path) or any(os.path.isfile(os.path.join(path, name)) for name in _KUSTOMIZATIONS):
        yield path
        return
    if os.path.realpath(path) in visited:
        return
    visited.add(os.path.realpath(path))
    try:
        names = sorted(os.listdir(path))
    except OSError as error:
        raise ConvoyError(f"Cannot read the folder {path}: {error.strerror}.", "Check its permissions.") from None
    for name in names:
        child = os.path.join(path, name)
        if not name.startswith(".") and (os.path.isdir(child) or name.lower().endswith(_EXTENSIONS)):
            yield from _walk(child, visited)


def kustomize_command(folder: str, env: Mapping[str, str]) -> list[str]:
    for name, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
        if program := programs.find(name, env):
            return [program, verb, os.path.abspath(folder)]
    raise ConvoyError("A kustomization must be built, and neither kustomize nor kubectl is on PATH.", "Install one.")


def _kustomize(folder: str, env: Mapping[str, str]) -> str:
    what = f"Building the kustomization {folder}"
    return files.decode(programs.run(kustomize_command(folder, env), env, _KUSTOMIZE_SECONDS, what), what)
