"""Every step that the viya role and the chores' playbooks can name. Each is one Ansible task."""

from __future__ import annotations

from ..module_utils._base.objects import Object
from ._preflight.step import after_download
from ._runs import Run, Step, check_variables
from ._status import step as status
from ._support import bundle
from ._viya import backup, deploying, losses, preparing, removal, stop_start, verification


def _get_order(run: Run) -> Object:
    result = preparing.get_order(run)
    if run.changed:
        after_download(run)
    return result


# In the order of roles/viya/tasks/main.yml.
INSTALL: dict[str, Step] = {
    "order": _get_order,
    "build": preparing.build,
    "shares": preparing.make_shares,
    "operator": deploying.install_operator,
    "deploy": deploying.deploy,
    "wait": deploying.wait,
}
STEPS: dict[str, Step] = {
    **INSTALL,
    "variables": check_variables,
    "remove": removal.uninstall,
    "verify": verification.verify,
    "stop": stop_start.stop,
    "start": stop_start.start,
    "backup": backup.back_up,
    "status": status.report,
    "support_bundle": bundle.make,
    "fetch_site_config": losses.fetch_site_config,
}
