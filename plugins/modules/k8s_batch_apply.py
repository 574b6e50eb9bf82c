#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_batch_apply
short_description: Apply every document of a definition, then wait for all of them together
version_added: 1.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - The order of the documents does not matter. An object that is as declared is not written.
  - The task is green when everything is ready. When it is red, the message gives the root causes.
  - It takes every option of C(kubernetes.core.k8s).
requirements:
  - jsonpatch, for O(patches)
extends_documentation_fragment:
  - convoy.k8s._batch
  - convoy.k8s._batch.input
  - convoy.k8s._batch.wait
  - convoy.k8s._batch.waiting
  - convoy.k8s._batch.rules
  - convoy.k8s._batch.giving_up
  - convoy.k8s._batch.fail_fast
  - convoy.k8s._batch.preserve
attributes:
  check_mode:
    description: Every write is a dry run on the server, and nothing is awaited.
    support: full
  diff_mode:
    description: Shows each changed object before and after, with secret values masked.
    support: full
options:
  state:
    description:
      - V(patched) changes objects that exist and creates none. V(absent) deletes, in reverse order.
      - With V(absent), O(apply_set) alone names all members of that set, but for those with a mark for keeping.
    type: str
    default: present
    choices: [present, absent, patched]
  wait:
    description: Whether to wait until all objects are ready, or gone.
    type: bool
    default: true
  apply:
    description:
      - With V(true), documents are whole, and a field that was declared before and no longer is gets removed.
        With V(false), they are patches that merge into what is there, and C(null) deletes.
      - By default, manifests (O(src), O(template), YAML text) and all of an O(apply_set) are whole. Inline mappings,
        O(kind) with O(name), O(state=patched), O(merge_type) and documents with nothing but C(metadata) give patches.
    type: bool
  force:
    description: Replace an existing object with a PUT, which drops all that is not declared. Not with O(apply=true).
    type: bool
    default: false
  merge_type:
    description: The kinds of patch to try, in order. By default both.
    type: list
    elements: str
    choices: [strategic-merge, merge]
  server_side_apply:
    description: Accepted from kubernetes.core. Whole documents always use server-side apply.
    type: dict
    suboptions:
      field_manager:
        description: The name that our writes go by, in place of O(field_manager).
        type: str
      force_conflicts:
        description: Whether to take fields from other managers, as O(force_conflicts) does.
        type: bool
  field_manager:
    description: The name under which we hold fields. Patches are written under this name with C(-patch) added.
    type: str
    default: convoy
  on_conflict:
    description: What to do when another manager holds a declared field with another value.
    type: str
    default: auto
    choices:
      auto: Take it from kubectl and from Update managers, with a warning. Fail on other Apply managers, such as Flux.
      take: Always take it.
      keep: Leave their value.
      fail: Always fail.
  force_conflicts:
    description: V(true) means O(on_conflict=take), and V(false) means O(on_conflict=fail).
    type: bool
  recreate:
    description:
      - Delete an object and create it again if an immutable field has changed, and run a failed Job again.
      - Never done to what holds data, which is claims, volumes, Namespaces, CRDs, their owners and custom objects.
    type: bool
    default: false
  recreate_kinds:
    description: Do what O(recreate) does for these kinds alone, given as C(Kind) or C(Kind.group).
    type: list
    elements: str
    version_added: 1.1.0
  rehearse:
    description:
      - Whether to try the whole change on the server first, with one Pod of each changed template, and to check
        quotas and what the Pods name. If something cannot work, all such things are told and nothing is written.
      - Left unset, that is done if the task waits, has no O(continue_on_error), and would change something that exists.
      - With V(true) it is always done, and what is in doubt gives a warning.
    type: bool
    version_added: 1.1.0
  restart_on_change:
    description:
      - Whether a Deployment, StatefulSet or DaemonSet rolls when a Secret or ConfigMap that it reads has changed.
      - Left unset, it does for C(env), C(envFrom) and C(subPath), whoever has made the change.
      - With V(true), also for a volume with one of the task's own. Changing this option restarts nothing.
    type: bool
    version_added: 1.1.0
  rollback:
    description:
      - Whether a task that fails puts back what it has updated and removes what it has created. It is red all the same.
      - It does not once a Job of this run has completed, and it removes nothing that holds data.
    type: bool
    default: false
    version_added: 1.1.0
  patches:
    description:
      - Changes to the documents, before they are applied. Needs the Python library jsonpatch.
      - One that matches no document, or whose path is missing, fails the task before any write.
    type: list
    elements: dict
    version_added: 1.1.0
    suboptions:
      kind:
        description: The kind of the documents, as C(Kind) or C(Kind.group).
        type: str
        required: true
      name:
        description: The document's name. By default all of that kind.
        type: str
      patch:
        description: A list of RFC 6902 operations, or YAML text with such a list.
        type: raw
        required: true
  sync_waves:
    description:
      - Whether to order the objects by waves. Each is written once the one before it is ready, and removal goes the
        other way.
      - Left unset, C(argocd.argoproj.io/sync-wave) counts. With V(true), C(helm.sh/hook-weight) does too.
      - The annotation C(config.kubernetes.io/depends-on) is always honoured.
    type: bool
    version_added: 1.1.0
  apply_set:
    description:
      - A name for the set of objects. It is recorded in the ConfigMap C(convoy-set-NAME) in O(namespace).
      - A Lease of the same name keeps two runs from writing the set at the same time.
    type: str
  prune:
    description:
      - After a successful wait, delete what was applied as part of O(apply_set) and has left it.
      - What holds data, is still needed or has a mark for keeping stays. An empty definition prunes nothing.
    type: bool
    default: false
  prune_kinds:
    description:
      - Kinds that may be pruned although they hold data, as C(Kind) or C(Kind.group).
      - With O(state=absent), also lets a Namespace or CRD take claims and custom objects that the task did not bring.
      - V(CustomResourceDefinition) also lets a CRD lose fields that its objects use.
    type: list
    elements: str
  generate_name:
    description: The C(generateName) for documents without a name. Each run creates a new object.
    type: str
  append_hash:
    description: Add a hash of C(data) to the names of ConfigMaps and Secrets; the same one as kubernetes.core adds.
    type: bool
    default: false
  delete_all:
    description: With O(state=absent), O(kind) and no name, delete every object of that kind in O(namespace).
    type: bool
    default: false
    aliases: [all]
  delete_options:
    description: Options for deleting.
    type: dict
    suboptions:
      propagationPolicy:
        description: What happens to the objects that it owns. By default V(Background).
        type: str
        choices: [Foreground, Background, Orphan]
      gracePeriodSeconds:
        description: How long a Pod gets to stop.
        type: int
      preconditions:
        description: An object is deleted only if it still has this UID or resource version.
        type: dict
        suboptions:
          resourceVersion:
            description: The object's resource version.
            type: str
          uid:
            description: The object's UID.
            type: str
  continue_on_error:
    description: Report objects that are refused or not ready, and let the task pass. Nothing is pruned then.
    type: bool
    default: false
  validate:
    description:
      - Validation is done by the API server, and needs no library.
      - Without this option, an unknown field is refused.
    type: dict
    suboptions:
      fail_on_error:
        description:
          - With V(true), the whole batch is tried as a dry run first, and nothing is written if any of it is refused.
          - If O(validate) is given without it, unknown fields are left out, with a warning.
        type: bool
      version:
        description: Without effect, since the cluster's own version is used.
        type: str
      strict:
        description: Whether an unknown field counts as an error for O(validate.fail_on_error).
        type: bool
        default: true
seealso:
  - module: convoy.k8s.k8s_batch_wait
"""

EXAMPLES = r"""
- name: Apply a folder of manifests, and wait until all of it runs
  convoy.k8s.k8s_batch_apply:
    src: manifests/
    namespace: shop

- name: The same, and remove what has left the folder since the last run
  convoy.k8s.k8s_batch_apply:
    src: manifests/
    namespace: shop
    apply_set: shop
    prune: true

- name: Put back what was there if a change does not come up
  convoy.k8s.k8s_batch_apply:
    src: manifests/
    namespace: shop
    give_up_after: 60  # seconds without progress
    rollback: true

- name: Add a label and leave the rest as it is
  convoy.k8s.k8s_batch_apply:
    definition:
      apiVersion: v1
      kind: Namespace
      metadata:
        name: shop
        labels:
          team: sales

- name: Remove it all
  convoy.k8s.k8s_batch_apply:
    src: manifests/
    namespace: shop
    state: absent
"""

RETURN = r"""
objects:
  description:
    - One record for each object, in input order, with pruned ones last.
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
    patch:
      description: What changed in an updated object, as an RFC 6902 patch with secrets masked. Empty for other changes.
      returned: if the object was changed
      type: list
      elements: dict
      version_added: 1.1.0
plan:
  description: The lines that the task has printed of its changes. In check mode they include the changed fields.
  returned: once the input has been read
  type: list
  elements: str
  version_added: 1.1.0
rollback:
  description:
    - C(outcome) is V(undone), V(partial), V(failed) or V(skipped). C(restored) and C(removed) name objects, and C(kept)
      has an C(object) and a C(reason) for each that stays as the task left it.
  returned: after a failure with O(rollback)
  type: dict
  version_added: 1.1.0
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
method:
  description: As in kubernetes.core, V(create), V(update), V(replace), V(apply) or V(delete).
  returned: for one document
  type: str
reason:
  description: As in kubernetes.core, the server's word for the first refusal, such as V(Conflict) or V(Forbidden).
  returned: if the server refused a request
  type: str
error:
  description: Its C(msg) says what went wrong. It has C(reason) too, if the server refused.
  returned: for one document that failed under O(continue_on_error)
  type: dict
left:
  description: Declared fields that were left to another manager, each with C(object), C(field) and C(manager).
  returned: success
  type: list
  elements: dict
taken:
  description: Fields that were taken from another manager, in the same form.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._module import run_module
from ..module_utils._translate.modules import k8s_batch_apply
from ..module_utils._translate.specs import APPLY_SPEC


def main() -> None:
    run_module(APPLY_SPEC, k8s_batch_apply)


if __name__ == "__main__":
    main()
