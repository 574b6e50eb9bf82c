# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..plugin_utils._action.roles import RoleAction
from ..plugin_utils._preflight.eks_checks import by_itself
from ..plugin_utils._runs import Step


class ActionModule(RoleAction):
    def step(self) -> Step:
        return by_itself
