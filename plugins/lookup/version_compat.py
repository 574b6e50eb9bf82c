# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: version_compat
short_description: Which Kubernetes versions a SAS Viya release supports, and back
version_added: 1.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Answers from a table that has a source for each range. For a release with no known range it warns, and never
    guesses.
  - With O(kubernetes), it also warns if the provider's support for that version has ended or ends within 90 days.
options:
  _terms:
    description:
      - Releases, such as V(lts 2025.09), V(LTS-2025.09) or V(stable/2026.05).
      - Without any, the names of the releases that support O(kubernetes) are returned.
    type: list
    elements: raw
  cadence:
    description: The cadence for terms that are only a version.
    type: str
  kubernetes:
    description: The cluster's version, such as V(1.30), V(1.28+) or V(v1.29.6-gke.1326000).
    type: raw
  provider:
    description: V(aws), V(azure), V(gcp) or V(custom). EKS and GKE are also recognised from O(kubernetes).
    type: str
  table:
    description:
      - Rows that add to the table of releases or replace rows of it, each with C(cadence), C(version), C(min) and
        C(max).
    type: raw
    vars:
      - name: viya_cadences
        version_added: 2.0.0
seealso:
  - plugin: convoy.k8s.upgrade_path
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Stop unless the release fits the cluster
  vars:
    fit: "{{ lookup('convoy.k8s.version_compat', 'lts 2023.03', kubernetes='v1.25.11') }}"
  ansible.builtin.assert:
    that: fit.supported != false
    fail_msg: "{{ fit.message }}"

- name: List the releases for a Kubernetes version
  ansible.builtin.debug:
    msg: "{{ query('convoy.k8s.version_compat', kubernetes='1.34') }}"
"""

RETURN = r"""
_raw:
  description: One mapping for each term. With no term, release names, LTS first and newest first.
  type: list
  elements: raw
  contains:
    cadence:
      description: The release's cadence, which is V(lts), V(stable) or V(fast).
      type: str
    version:
      description: The version, as SAS writes it.
      type: str
    kubernetes:
      description: The supported minors; empty if they are not known.
      type: list
      elements: str
    min:
      description: The lowest supported Kubernetes minor, or none.
      type: str
    max:
      description: The highest supported Kubernetes minor, or none.
      type: str
    confidence:
      description: V(stated), V(inferred), V(tested), V(unsourced), or V(user) for your own row.
      type: str
    sources:
      description: Where the range comes from.
      type: list
      elements: str
    warnings:
      description: The warnings that were shown.
      type: list
      elements: str
    supported:
      description: Whether it supports O(kubernetes); none if that is not known.
      returned: with O(kubernetes)
      type: bool
    message:
      description: The verdict in words.
      returned: with O(kubernetes)
      type: str
    alternatives:
      description: Other releases that support O(kubernetes); the same cadence first, and the nearest first.
      returned: with O(kubernetes)
      type: list
      elements: str
    annotations:
      description: Annotations that the SASDeployment needs on this Kubernetes version.
      returned: with O(kubernetes)
      type: dict
"""

import datetime
from typing import Any

from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..plugin_utils._action.lookups import answer
from ..plugin_utils._versions.queries import version_compat


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[Any]:
        today = datetime.date.today()
        return answer(
            self,
            terms,
            kwargs,
            variables,
            lambda names, options: version_compat(names, options, Display().warning, today),
        )
