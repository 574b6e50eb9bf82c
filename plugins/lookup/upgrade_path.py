# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: upgrade_path
short_description: The order of Viya updates and Kubernetes upgrades that stays supported
version_added: 1.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Finds the fewest steps in which every state is supported and Kubernetes moves one minor at a time.
  - Give O(to), O(to_kubernetes), or both.
  - Of equally short paths it takes the one with the fewest stable releases.
options:
  _terms:
    description: The installed release, such as V(lts 2024.03).
    type: list
    elements: raw
  kubernetes:
    description: The cluster's version.
    type: raw
    required: true
  to:
    description: The wanted release. By default the nearest one that supports O(to_kubernetes).
    type: raw
  to_kubernetes:
    description: The wanted Kubernetes version. By default the lowest that O(to) needs.
    type: raw
  via_stable:
    description: Whether the path may pass through a stable release where that saves a step.
    type: bool
    default: true
  table:
    description:
      - Rows that add to the table of releases or replace rows of it, each with C(cadence), C(version), C(min) and
        C(max).
    type: raw
    vars:
      - name: viya_cadences
        version_added: 2.0.0
seealso:
  - plugin: convoy.k8s.version_compat
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Plan the way from one LTS to another
  vars:
    path: "{{ lookup('convoy.k8s.upgrade_path', 'lts 2024.03', kubernetes='1.28', to='lts 2025.09') }}"
  ansible.builtin.debug:
    msg: "{{ path.message.splitlines() }}"
"""

RETURN = r"""
_raw:
  description: A list that holds one mapping with the path.
  type: list
  elements: dict
  contains:
    possible:
      description: Whether there is a path.
      type: bool
    steps:
      description:
        - Each has C(action), which is V(viya) or V(kubernetes), the C(release) and C(kubernetes) after it, and C(text).
      type: list
      elements: dict
    via_stable:
      description: Whether a path between two LTS releases passes through a stable one.
      type: bool
    message:
      description: The plan in words, or why there is none.
      type: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._action.lookups import answer
from ..plugin_utils._versions.queries import upgrade_path


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        return answer(self, terms, kwargs, variables, upgrade_path)
