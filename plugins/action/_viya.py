# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Collection, Sequence

from ..plugin_utils import _viya_steps as steps
from ..plugin_utils._action.roles import RoleAction
from ..plugin_utils._runs import Step


class ActionModule(RoleAction):
    role, install_steps = "viya", steps.INSTALL

    def components(self, tags: Collection[str]) -> Sequence[str]:
        return ["viya"]

    def step(self) -> Step:
        return steps.STEPS[self._task.args["step"]]
