#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_batch_wait
short_description: Wait for objects that someone else applied, and say why they are not ready
version_added: 1.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - The wait and the diagnosis of M(convoy.k8s.k8s_batch_apply), without any write.
  - It waits for the objects of a definition, or for those of O(kinds) and O(label_selectors) in O(namespace).
    If nothing matches, it waits for something to appear, and fails if nothing does.
  - With O(wait_timeout=0) it says what is wrong right now.
  - It warns of an object that is being rewritten over and over. To see that, it watches for 3 seconds if an object
    has just been rewritten, whatever the timeout.
extends_documentation_fragment:
  - convoy.k8s._batch
  - convoy.k8s._batch.input
  - convoy.k8s._batch.wait
  - convoy.k8s._batch.waiting
  - convoy.k8s._batch.rules
  - convoy.k8s._batch.giving_up
  - convoy.k8s._batch.fail_fast
attributes:
  check_mode:
    description: The module waits in check mode too.
    support: full
  diff_mode:
    description: The module changes nothing, so there is no diff.
    support: none
options:
  kinds:
    description:
      - The kinds to wait for, as kubectl spells them, such as C(Deployment), C(pvc) or C(Certificate.cert-manager.io).
      - By default Deployments, StatefulSets, DaemonSets, Jobs and Pods that no built-in controller owns, claims,
        Services, SASDeployments, ServiceAccounts and ConfigMaps.
    type: list
    elements: str
seealso:
  - module: convoy.k8s.k8s_batch_apply
"""

EXAMPLES = r"""
- name: Wait for what another tool installed
  convoy.k8s.k8s_batch_wait:
    namespace: shop
    kinds: [Deployment, StatefulSet]
    label_selectors: [app.kubernetes.io/part-of=shop]

- name: Wait for the objects of a manifest
  convoy.k8s.k8s_batch_wait:
    src: manifests/
    namespace: shop

- name: Say what is wrong in a namespace right now
  convoy.k8s.k8s_batch_wait:
    namespace: shop
    wait_timeout: 0
"""

RETURN = r"""
objects:
  description:
    - One record for each object, in input order.
    - On failure it holds only objects that are not ready. If there are more than 10, it holds one example for each
      of the first 4 causes.
  returned: always
  type: list
  elements: dict
  contains:
    api_version:
      description: The object's API version.
      type: str
    kind:
      description: The object's kind.
      type: str
    namespace:
      description: The namespace; empty for a cluster-scoped object.
      type: str
    name:
      description: The object's name.
      type: str
    action:
      description: What was done to the object.
      type: str
      choices: [created, updated, unchanged, deleted, pruned, skipped, failed]
    status:
      description: Its state at the end. For a deleted object, V(ready) means gone.
      type: str
      choices: [ready, pending, failed, unchecked]
    message:
      description: Why it is not ready, and which fields were removed, taken or left.
      type: str
summary:
  description: C(total), and the number of objects for each action and each status. It always counts all objects.
  returned: always
  type: dict
causes:
  description: Up to 20 root causes, the most telling first.
  returned: always
  type: list
  elements: dict
  contains:
    reason:
      description: The sort of cause, as one word for a playbook to test, such as V(image), V(exited) or V(storage).
      type: str
      version_added: 1.1.0
    cause:
      description: What is wrong.
      type: str
    next_step:
      description: What to do about the cause.
      type: str
    count:
      description: How many objects the cause holds up.
      type: int
    objects:
      description: The first 3 objects that the cause holds up.
      type: list
      elements: str
    log:
      description: The last lines of the container's log, or the decisive lines of an operator's report.
      returned: if there are any
      type: list
      elements: str
msg:
  description: On failure the causes, and otherwise the counts.
  returned: always
  type: str
result:
  description:
    - For one document, the object. For several, C(results), a list with C(changed), C(method) and C(result) for each.
    - On failure it holds only what identifies the object.
  returned: for one document, or with O(return_objects)
  type: dict
duration:
  description: The whole seconds that the task took.
  returned: for one document that was awaited
  type: int
rewrites:
  description: Up to 10 objects in a rewrite loop, each with C(object), C(fields), C(managers), C(times).
  returned: once the cluster has been read
  type: list
  elements: dict
"""

from ..module_utils._module import run_module
from ..module_utils._translate.modules import k8s_batch_wait
from ..module_utils._translate.specs import WAIT_SPEC


def main() -> None:
    run_module(WAIT_SPEC, k8s_batch_wait)


if __name__ == "__main__":
    main()
