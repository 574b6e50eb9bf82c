"""The user's own files in site-config. Each one is used or reported, never dropped."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import dig
from ...module_utils._base.words import did_you_mean
from ...module_utils._base.yaml_reader import read_documents
from .assets import TOP, Assets

FOLDER = "site-config"
SECTIONS = ("resources", "configurations", "transformers", "generators", "components")
_NOT_THE_USERS = ("vdm", "multi-tenant", "sas-tenant-job", "operator-deploy")
_INJECT = "inject-sas-bases-overlays.yaml"
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")


@dataclass(repr=False)
class SiteConfig:
    files: dict[str, bytes] = field(default_factory=dict)  # by path from the deploy folder
    entries: list[tuple[str, str]] = field(default_factory=list)  # section and path
    unused: dict[str, str] = field(default_factory=dict)  # path: why


def read_site_config(deploy_dir: Path, assets: Assets, ours: Collection[str]) -> SiteConfig:
    """`ours`: the paths that we write ourselves."""
    site = SiteConfig()
    visited = set()
    for folder, subfolders, names in os.walk(deploy_dir / FOLDER, followlinks=True):
        inside = Path(folder).relative_to(deploy_dir).as_posix()
        visited.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in subfolders
            if name[0] != "."
            and not (inside == FOLDER and name in _NOT_THE_USERS)
            and os.path.realpath(f"{folder}/{name}") not in visited
        ]
        for path in (f"{inside}/{name}" for name in names):
            if path not in ours:
                site.files[path] = _as_saved_on_linux(path, files.read_bytes(str(deploy_dir / path), "the file"))
    _Sorter(site, assets).visit(FOLDER)
    site.entries = sorted(set(site.entries), key=lambda entry: entry[1].lower())
    return site


def _is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml")) and not posixpath.basename(path).startswith(".")


def _as_saved_on_linux(path: str, data: bytes) -> bytes:
    return files.decode(data, path).encode() if _is_yaml(path) else data


class _Sorter:
    def __init__(self, site: SiteConfig, assets: Assets) -> None:
        self._site, self._assets = site, assets

    def visit(self, folder: str) -> None:
        below = sorted(path for path in self._site.files if path.startswith(f"{folder}/"))
        own = [path for path in below if posixpath.dirname(path) == folder]
        kustomization = next((path for path in own if posixpath.basename(path) in _KUSTOMIZATIONS), None)
        if folder == FOLDER:
            self._pass_over(own, "only files in a subfolder of site-config are read")
        elif kustomization:
            self._kustomization(folder, kustomization, below, own)
            return
        else:
            for path in own:
                self._classify(path)
        for name in sorted({path[len(folder) + 1 :].split("/")[0] for path in below if path not in own}):
            self.visit(f"{folder}/{name}")

    def _kustomization(self, folder: str, path: str, below: list[str], own: list[str]) -> None:
        is_component = dig(self._first_document(path), "kind") == "Component"
        self._site.entries.append(("components" if is_component else "resources", folder))
        for other in below:
            if posixpath.basename(other) == _INJECT and other in own:
                self._classify(other)
            elif posixpath.basename(other) in _KUSTOMIZATIONS or self._is_mentioned(other):
                continue
            elif other in own and not is_component:
                self._classify(other)
            else:
                self._pass_over([other], f"{path} does not name it")

    def _classify(self, path: str) -> None:
        if posixpath.basename(path) == _INJECT:
            self._inject(path)
            return
        if not _is_yaml(path):
            self._pass_over([path], "it is not a .yaml file, and no other file names it")
            return
        try:
            first = self._first_document(path)
        except ConvoyError:
            if self._is_mentioned(path):  # a generator's input, which need not be YAML to us
                return
            raise
        api_version, kind = dig(first, "apiVersion"), str(dig(first, "kind"))
        if api_version == "builtin" and kind.endswith(("Transformer", "Generator")):
            self._site.entries.append(("transformers" if kind.endswith("Transformer") else "generators", path))
        elif api_version and api_version != "builtin":
            self._site.entries.append(("resources", path))
        elif dig(first, "nameReference"):
            self._site.entries.append(("configurations", path))
        else:
            self._pass_over([path], "it is no resource, transformer or generator, and no other file names it")

    def _inject(self, path: str) -> None:
        listed = self._first_document(path) or {}
        for section, paths in listed.items() if isinstance(listed, dict) else [("", None)]:
            if section not in SECTIONS or not isinstance(paths or [], list):
                raise ConvoyError(
                    f"{path}: '{section}' is not a list under one of "
                    f"{', '.join(SECTIONS)}.{did_you_mean(section, SECTIONS)}"
                )
            for entry in map(str, paths or []):
                if not (entry.startswith(f"{TOP}/") and self._assets.has(entry.removeprefix(f"{TOP}/"))):
                    raise ConvoyError(
                        f"{path} lists {entry}, which is not in the assets. "
                        f"Give a path that starts with {TOP}/ and exists."
                    )
                self._site.entries.append((section, entry))

    def _pass_over(self, paths: list[str], why: str) -> None:
        self._site.unused.update({path: why for path in paths if not self._is_mentioned(path)})

    def _is_mentioned(self, path: str) -> bool:
        name = posixpath.basename(path).encode()
        marks = [before + name for before in (b"/", b" ", b"=", b'"', b"'", b"[")]
        texts = (data for other, data in self._site.files.items() if other != path and _is_yaml(other))
        lines = (
            line for data in texts if name in data for line in data.splitlines() if not line.lstrip().startswith(b"#")
        )
        return any(mark in line for line in lines for mark in marks)

    def _first_document(self, path: str) -> object:
        documents = read_documents(self._site.files[path].decode(), path)
        return documents[0].value if documents else None
