# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..module_utils._translate.helm import helm_batch
from ..module_utils._translate.specs import HELM_SPEC
from ..plugin_utils._action.charts import ChartAction


class ActionModule(ChartAction):
    module = "convoy.k8s.helm_batch"
    spec = HELM_SPEC
    logic = helm_batch
    rows, noun = "releases", "release"
