#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_info
short_description: Tell which stacks, apply sets and releases are deployed, and how they are doing
version_added: 2.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - It needs nothing but the cluster, not even C(helm), and changes nothing. It judges objects as they stand.
  - Helm keeps its records in Secrets, so a user who may not read those is told that releases could not be checked.
  - An object that looks edited is tried in a dry run, if this user may.
  - The result has no secret, and none of a release's values.
extends_documentation_fragment:
  - convoy.k8s._batch
  - convoy.k8s._batch.rules
attributes:
  check_mode:
    description: It only reads.
    support: full
  diff_mode:
    description: It changes nothing.
    support: none
options:
  name:
    description: Only the stack, apply set or release of this name. That there is none counts as V(unready).
    type: str
  namespace:
    description: Where their records are. By default the context's. A stack's parts may be in any.
    type: str
  all_namespaces:
    description: Whether to look in the whole cluster.
    type: bool
    default: false
  fail_on:
    description:
      - The kinds of RV(problems) that make the task fail.
      - V(unready) is an object that is not ready or is gone, or a release whose last revision or test has failed.
      - V(drift) is an edit to an object of a release.
      - V(stale) is a Pod that has certainly read an earlier state of a Secret or ConfigMap.
      - V(unchecked) is what this user could not read.
    type: list
    elements: str
    choices: [unready, drift, stale, unchecked]
  timeout:
    description: The seconds for reading.
    type: int
    default: 300
  concurrency:
    description: How many requests may be in flight.
    type: int
    default: 16
"""

EXAMPLES = r"""
- name: Fail unless all that is deployed is well
  convoy.k8s.stack_info:
    namespace: platform
    fail_on: [unready, drift, stale, unchecked]
"""

RETURN = r"""
healthy:
  description: Whether there is no problem of any kind.
  returned: once the cluster has been read
  type: bool
problems:
  description: Each with its C(kind) as in O(fail_on), the C(name) of what has it, and a C(message).
  returned: once the cluster has been read
  type: list
  elements: dict
stacks:
  description: The stacks.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The stack's name.
      type: str
    namespace:
      description: Where its record is.
      type: str
    healthy:
      description: Whether none of its parts has a problem.
      type: bool
    parts:
      description:
        - Each as in RV(sets) or RV(releases), and with its C(needs), the C(record) with which it was last deployed, and
          the C(time) of its last change.
      type: list
      elements: dict
sets:
  description:
    - The apply sets that are no part of those, each with C(name), C(namespace), C(kind), C(status), the number of its
      C(objects), C(causes) and C(unchecked).
    - C(stale) has the Pods on stale configuration, each with C(pod), C(source) and C(certain). That is V(false) for a
      workload without our digests, of which it is only known that the source was written after the Pod had started.
  returned: success
  type: list
  elements: dict
releases:
  description:
    - The releases that are no part of those. Beside the keys of RV(sets), each has C(chart), C(version),
      C(app_version), C(revision), C(time), C(notes) and C(drift).
    - C(drift) has C(object), C(field), C(manager) and C(certain). That is V(false) where Helm 3 has written a field
      that controllers often fill, and another than kubectl has changed it.
    - C(ready_revision) is the last that a task has seen ready. It is null if only other tools have made revisions.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._module import run_module
from ..module_utils._translate.specs import STACK_INFO_SPEC
from ..module_utils._translate.stack_info import stack_info


def main() -> None:
    run_module(STACK_INFO_SPEC, stack_info)


if __name__ == "__main__":
    main()
