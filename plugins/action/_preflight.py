# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ..plugin_utils._action.roles import RoleAction
from ..plugin_utils._preflight.step import before_install, preflight
from ..plugin_utils._runs import Step
from ..plugin_utils._settings.model import Settings
from ..plugin_utils._settings.tags import checked_components


class ActionModule(RoleAction):
    def components(self, tags: Collection[str]) -> Sequence[str]:
        return checked_components(self._task.args.get("components") or [], tags)

    def settings(self, variables: dict[str, Any]) -> Settings:
        own = super().settings(variables)
        return replace(own, others=self.other_sites(variables)) if "viya" in own.components else own

    def step(self) -> Step:
        return before_install if self._task.args.get("before_install") else preflight
