# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..module_utils._base.errors import ConvoyError
from ..plugin_utils._action.roles import RoleAction
from ..plugin_utils._settings.tags import COMPONENTS


class ActionModule(RoleAction):
    def components(self, task_vars: dict[str, Any]) -> list[str]:
        """Those that are named, or else those that the run's tags name, or else both."""
        named = self._task.args.get("components") or []
        named = named.replace(",", " ").split() if isinstance(named, str) else named
        if set(named) - set(COMPONENTS):
            raise ConvoyError(f"preflight_components is {named}. Give baseline, viya, or both.")
        tagged = [name for name in COMPONENTS if name in task_vars.get("ansible_run_tags", ())]
        return list(named or tagged or COMPONENTS)

    def step(self) -> Callable[[Any], dict[str, Any] | None]:
        from ..plugin_utils._preflight.step import preflight

        return preflight
