"""Prints beside Ansible, and sees to it that a failure is said once."""

from __future__ import annotations

from typing import Any

from ansible import constants as C
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import cores, private_api


def show(text: str, color: str | None = None) -> None:
    """Standard output belongs to the callback. Under any but the default, it may be meant for a program."""
    Display().display(text, color=color, stderr=not _has_usual_callback())


def said_once(action: ActionBase, result: dict[str, Any], prefix: str = "", is_ours: bool = False) -> dict[str, Any]:
    """Ansible prints all of a failed task's result, as one line of JSON that repeats the message.

    So where nothing could read that result, we print the message and leave only its first line. `is_ours`: the task
    stands in a playbook of the collection, which registers results only for its own use.
    """
    headline, _newline, rest = str(result.get("msg", "")).partition("\n")
    if not result.get("failed") or action._task.no_log or not _has_usual_callback():
        return result
    is_read = can_be_read(action, is_ours)
    if rest and not (is_read and cores.PRINTS_MESSAGES):
        show("\n".join(f"  {prefix}{line}" for line in result["msg"].splitlines()), "red")
    if is_read:
        return result
    left: dict[str, Any] = {key: result[key] for key in ("failed", "changed", "warnings") if key in result}
    return {**left, "msg": f"{headline} See above." if rest else headline}


def can_be_read(action: ActionBase, is_ours: bool) -> bool:
    """Whether a task's result may be used by the playbook or by a callback, or is asked for with -v."""
    task = action._task
    is_used = not is_ours and (task.register or task.failed_when or task.changed_when or task.until)
    has_readers = C.config.get_config_value("CALLBACKS_ENABLED") or not _has_usual_callback()
    return bool(is_used or has_readers or private_api.has_rescue(action) or Display().verbosity)


def _has_usual_callback() -> bool:
    return str(C.config.get_config_value("DEFAULT_STDOUT_CALLBACK")).rpartition(".")[2] == "default"
