# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Collection, Sequence

from ..plugin_utils._action.roles import RoleAction
from ..plugin_utils._runs import Step
from ..plugin_utils._viya import removal, steps


class ActionModule(RoleAction):
    def components(self, tags: Collection[str]) -> Sequence[str]:
        return ["viya"]

    def step(self) -> Step:
        return {"present": steps.install, "absent": removal.uninstall, "ready": steps.verify}[self._task.args["state"]]
