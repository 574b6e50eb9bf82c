# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..module_utils._engine import noting_problems, refuse_input
from ..module_utils._translate.specs import STACK_SPEC
from ..module_utils._translate.stacks import refuse_stack, stack
from ..plugin_utils._action.base import Arguments
from ..plugin_utils._action.charts import ChartAction
from ..plugin_utils._action.validation import validated


class ActionModule(ChartAction):
    module = "convoy.k8s.stack"
    spec = STACK_SPEC
    logic = stack
    rows, noun = "parts", "part"

    def refuse(self, args: Arguments, env: dict[str, str], problems: list[str]) -> None:
        known = len(problems)
        with noting_problems(problems):
            params = validated(self.module, self.spec, args)
        if len(problems) == known:
            refuse_stack(params, env, problems)
        refuse_input(problems)
