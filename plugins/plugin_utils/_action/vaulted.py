"""Finds the values that have come out of a vault.

Ansible forgets that of a value as soon as a template has used it. So they are collected from where they are kept, and
are then recognised by their text.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import dig
from ...module_utils._base.yaml_reader import read_documents
from ...module_utils._kube.masking import Redactor
from ...module_utils._kube.secrets import forms, texts_in
from . import cores, private_api

_COPIES = ("vars", "hostvars")  # of all the other variables
_MOST_FILES = 5000


@functools.cache
def is_vaulted(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"$ANSIBLE_VAULT" in file.read(20)
    except OSError:
        return False


def in_variables(action: ActionBase, variables: Mapping[str, Any]) -> list[str]:
    """The values that are written with !vault, and all those of vaulted files."""
    if not private_api.has_vault_password(action):
        return []
    found = list(_in_tree([value for name, value in variables.items() if name not in _COPIES]))
    for path, content in cores.files_without_origins(action):
        found += _scalars(content) if is_vaulted(path) and dig(content, "apiVersion") is None else ()
    return list(dict.fromkeys(found))


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, (Mapping, list)):
        for child in value.values() if isinstance(value, Mapping) else value:
            yield from _scalars(child)
    elif isinstance(value, (str, int)):
        yield str(value)


def in_files(action: ActionBase) -> Iterator[str]:
    """The texts of the vaulted files that a lookup finds by a relative name."""
    for path in itertools.islice(_files_below(action._task.get_search_path()), _MOST_FILES):
        if is_vaulted(path):
            with contextlib.suppress(AnsibleError, ConvoyError):  # it has another password, or is no text
                yield files.decode(private_api.decrypt(action, files.read_text(path, "the file")), path)


def for_task(action: ActionBase, variables: Mapping[str, Any], args: Any, stay_here: bool) -> list[str]:
    """A module on another host is told only of those that it gets anyway."""
    if not private_api.has_vault_password(action):
        return []
    given = "\n".join(texts_in(args))
    values = [*in_variables(action, variables), *_in_tree(action._task.args)]
    whole = [part for text in in_files(action) for part in (text, *_values_of(text)) if _is_in(part, given)]
    return [*(text for text in values if stay_here or _is_in(text, given)), *whole]


def masked(action: ActionBase, variables: Mapping[str, Any], text: str) -> str:
    """For an error that comes before the logic and its Redactor. Jinja quotes the values that it stumbles over."""
    return Redactor(vaulted=for_task(action, variables, text, stay_here=True)).mask_known(text)


def _files_below(folders: list[str]) -> Iterator[str]:
    """Those in files/ first, and then the others by their depth."""
    queue = [*(os.path.join(folder, "files") for folder in folders), *folders]
    for folder in queue:
        with contextlib.suppress(OSError):
            found = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
            yield from (entry.path for entry in found if entry.is_file())
            queue += [entry.path for entry in found if entry.is_dir(follow_symlinks=False) and entry.path not in queue]


def _values_of(text: str) -> list[str]:
    """If it is YAML or JSON, from which a filter may have picked one. A manifest is only ever used whole."""
    with contextlib.suppress(ConvoyError):
        trees = (one.value for one in read_documents(text, "") if isinstance(one.value, (dict, list)))
        return list(texts_in([tree for tree in trees if "apiVersion" not in tree]))
    return []


def _is_in(text: str, given: str) -> bool:
    """All of it: as it is, escaped, in base64, or indented."""
    if "\n" not in text.strip():
        return any(form in given for form in forms(text))
    encoded = (base64.b64encode(one.encode()).decode() for one in (text, text.strip()))
    return all(line.strip() in given for line in text.splitlines()) or any(form in given for form in encoded)


def _in_tree(value: Any) -> Iterator[str]:
    if isinstance(value, (Mapping, list, tuple)):
        for child in value.values() if isinstance(value, Mapping) else value:
            yield from _in_tree(child)
    elif cores.is_vaulted_value(value):
        with contextlib.suppress(Exception):  # Ansible raises its own markers for one with another password
            yield str(cores.as_native(value))
    elif isinstance(value, (str, int)) and (path := cores.file_of(value)) and is_vaulted(path):
        yield str(value)
