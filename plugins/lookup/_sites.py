# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _sites
short_description: The hosts that a shipped playbook runs for
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Private. It may change in any release.
"""

EXAMPLES = r"""
# Not for use outside this collection.
"""

RETURN = r"""
_raw:
  description: The pattern of the hosts.
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._action.roles import FLEET


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[str]:
        """A play that --limit leaves no host would end well, and a nightly backup with it."""
        groups, limit = variables["groups"], variables.get("ansible_limit")
        if not limit:
            return [FLEET if groups.get(FLEET) else "localhost"]
        inventory = InventoryManager(self._loader, parse=False)
        for group, hosts in groups.items():
            inventory.add_group(group)
            for host in hosts:
                inventory.add_host(host, group)
        inventory.subset(limit)
        for pattern in (FLEET, "localhost") if groups.get(FLEET) else ("localhost",):
            if inventory.get_hosts(pattern):
                return [pattern]
        raise AnsibleError(f"--limit {limit} leaves no host of the group {FLEET}. Put your sites into that group.")
