# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..module_utils._translate.specs import STACK_INFO_SPEC
from ..module_utils._translate.stack_info import stack_info
from ..plugin_utils._action.batch import ClusterAction


class ActionModule(ClusterAction):
    module = "convoy.k8s.stack_info"
    spec = STACK_INFO_SPEC
    logic = stack_info
