# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils._action.roles import RoleAction


class ActionModule(RoleAction):
    def components(self, task_vars: dict[str, Any]) -> list[str]:
        return []

    def step(self) -> Callable[[Any], dict[str, Any] | None]:
        from ..plugin_utils._preflight.eks import by_itself

        return by_itself
