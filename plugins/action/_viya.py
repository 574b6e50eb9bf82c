# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils._action.roles import RoleAction


class ActionModule(RoleAction):
    def components(self, task_vars: dict[str, Any]) -> list[str]:
        return ["viya"]

    def step(self) -> Callable[[Any], dict[str, Any] | None]:
        from ..plugin_utils._viya import removal, steps

        return {"present": steps.install, "absent": removal.uninstall, "ready": steps.verify}[self._task.args["state"]]
