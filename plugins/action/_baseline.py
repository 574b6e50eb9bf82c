# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils._action.roles import RoleAction


class ActionModule(RoleAction):
    def components(self, task_vars: dict[str, Any]) -> list[str]:
        removes_viya = self._task.args["state"] == "absent" and "viya" in task_vars.get("ansible_run_tags", ())
        return ["baseline", "viya"] if removes_viya else ["baseline"]

    def step(self) -> Callable[[Any], dict[str, Any] | None]:
        from ..plugin_utils._baseline import steps

        return steps.uninstall if self._task.args["state"] == "absent" else steps.install
