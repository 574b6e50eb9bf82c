"""All that we use of Ansible beyond what it documents for action plugins.

Any release of ansible-core may change these. Each is looked up only when it is needed, so that what is gone ends one
task with a clear message.
"""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.release import __version__

from ...module_utils._base.errors import ConvoyError


def attribute(holder: object, path: str) -> Any:
    try:
        for name in path.split("."):
            holder = getattr(holder, name)
    except AttributeError:
        raise ConvoyError(
            f"ansible-core {__version__} no longer has {path}, which convoy.k8s uses.",
            "Upgrade the collection, or use a version of ansible-core that its docs/installing.md names.",
        ) from None
    return holder


def of_module(module: str, path: str) -> Any:
    return attribute(importlib.import_module(module), path)


def extra_vars(action: ActionBase) -> Mapping[str, Any]:
    """Among a task's variables, these cannot be told from the others."""
    found: Mapping[str, Any] = of_module("ansible.utils.vars", "load_extra_vars")(action._loader)
    return found


def passed_to_role(action: ActionBase) -> dict[str, Any]:
    """What stands where the task's role is called: its parameters and `vars`, or those of include_role or import_role.

    Of a role that is called from another, the inner call wins.
    """
    calls = [level for level in _levels(action) if str(getattr(level, "action", "")).endswith("_role")]
    role = attribute(action._task, "_role")
    passed: dict[str, Any] = {}
    for called in (*(attribute(action._task, "get_dep_chain")() or ()), role) if role else ():
        passed |= {**called.vars, **attribute(called, "_role_params")}
    for call in reversed(calls):
        passed |= call.vars
    return passed


def variables_of(hostvars: Any, host: str) -> Mapping[str, Any]:
    """Not yet evaluated, since a secret among them may only look like a template."""
    found: Mapping[str, Any] = attribute(hostvars, "raw_get")(host)
    return found


def has_vault_password(action: ActionBase) -> bool:
    return bool(attribute(action, "_loader._vault.secrets"))


def decrypt(action: ActionBase, text: str) -> bytes:
    """The public way writes the plain text to a file."""
    return bytes(attribute(action, "_loader._vault.decrypt")(text))


def find_file(action: ActionBase, folder: str, name: str) -> str:
    return str(attribute(action, "_find_needle")(folder, name))


def task_environment(action: ActionBase) -> dict[str, Any]:
    """The `environment` keyword, evaluated and merged over all levels."""
    found: dict[str, Any] = {}
    attribute(action, "_compute_environment_string")(found)
    return found


def remove_remote_folder(action: ActionBase) -> None:
    attribute(action, "_remove_tmp_path")(attribute(action, "_connection._shell.tmpdir"))


def is_keyword_written(action: ActionBase, keyword: str) -> bool:
    """On the task, a block or role around it, or the play. Ansible offers only the value, which has a default."""
    levels = _levels(action)
    # A level that Ansible has made itself, as for an ad hoc command, may have no text. A play always has.
    written = (*(getattr(level, "_ds", None) for level in levels), attribute(action._task.get_play(), "_ds"))
    return any(isinstance(keywords, dict) and keyword in keywords for keywords in written)


def has_rescue(action: ActionBase) -> bool:
    return any(getattr(level, "rescue", None) for level in _levels(action))


def _levels(action: ActionBase) -> list[Any]:
    """The task, and the blocks and includes around it, from the inside out."""
    levels = [action._task]
    while parent := attribute(levels[-1], "_parent"):
        levels.append(parent)
    return levels


def play_folder() -> str:
    """Only its owner can read it, and Ansible removes it when it exits."""
    return str(of_module("ansible.constants", "DEFAULT_LOCAL_TMP"))
