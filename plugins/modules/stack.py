#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: stack
short_description: Deploy charts and manifests as one platform, with one plan and one wait
version_added: 2.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Each part is a real Helm release or a set of manifests. Parts go side by side, unless one needs another.
  - All parts are planned and tried on the server before the first is written.
  - The ConfigMap C(convoy-stack-NAME) lists the parts, and a Lease of that name keeps two runs apart.
extends_documentation_fragment:
  - convoy.k8s._batch
  - convoy.k8s._batch.rules
  - convoy.k8s._batch.giving_up
  - convoy.k8s._batch.fail_fast
  - convoy.k8s._batch.preserve
  - convoy.k8s._batch.helm
attributes:
  check_mode:
    description: Gives the plan and RV(plan_digest), also on an empty cluster.
    support: full
  diff_mode:
    description: Shows manifests line by line, and releases as M(convoy.k8s.helm_batch) does.
    support: full
options:
  name:
    description: The stack's name, of up to 40 lower-case letters, digits and hyphens.
    type: str
    required: true
  namespace:
    description: Where the stack's record is kept, and the namespace of parts that name none. By default the context's.
    type: str
  parts:
    description:
      - A part with O(parts[].chart) is a release. It takes the keys of M(convoy.k8s.helm_batch), which explains them.
      - A part with any of O(parts[].src), O(parts[].template) and O(parts[].definition) is manifests, each of which is
        whole. M(convoy.k8s.k8s_batch_apply) explains those.
      - An empty list does nothing.
    type: list
    elements: dict
    suboptions:
      name:
        description: The part's name, which is also that of its release.
        type: str
        required: true
      needs:
        description: Parts that must be ready before this one is written. Removal is in reverse.
        type: list
        elements: str
      namespace:
        description: Of the release, or for the documents that have none. By default the stack's.
        type: str
      wait_timeout:
        description: The seconds in which this part must be ready, from when its turn has come.
        type: int
      state:
        description: With V(absent) the part is removed with its data, once the others are ready.
        type: str
        default: present
        choices: [present, absent]
      create_only:
        description:
          - Objects whose existing values are never overwritten or removed. They still gain new keys.
          - A value of a release that goes into one stays as it is stored, so a password may be drawn for each run.
            That holds from 8 characters on, and from 16 if it is only a part of a key's value.
        type: list
        elements: dict
        suboptions:
          kind:
            description: As C(Kind) or C(Kind.group).
            type: str
            required: true
          name:
            description: The object's name. By default all of that kind.
            type: str
      src:
        description: A file, a folder, a kustomization or a URL, or a list of them.
        type: raw
      template:
        description: A Jinja template of manifests, or a list of them.
        type: raw
      definition:
        description: YAML text, one object as a mapping, or a list of either.
        type: raw
      remote_src:
        description: Whether O(parts[].src) is read where the task runs. By default not on a local connection.
        type: bool
      patches:
        description:
          - Changes to the documents, before they are applied. Needs the Python library jsonpatch.
          - One that matches no document, or whose path is missing, fails the task before any write.
        type: list
        elements: dict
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
      chart:
        description: A name in O(parts[].repo), C(REPO/NAME), a URL, a folder or an archive.
        type: str
      repo:
        description: The URL of the chart's repository or OCI registry.
        type: str
      version:
        description: The chart's version or a range, in quotes.
        type: raw
      values:
        description: Values, merged over the files and templates.
        type: dict
      values_files:
        description: Files or URLs with values, which may be vaulted.
        type: list
        elements: raw
      values_templates:
        description: Jinja templates of values, merged over the files.
        type: list
        elements: raw
      test:
        description: Whether C(helm test) must pass before the part counts as ready.
        type: bool
        default: false
      create_namespace:
        description: Whether to create the release's namespace.
        type: bool
        default: false
      labels:
        description: Labels for Helm's record.
        type: dict
      plain_http:
        description: Whether an OCI registry is reached without TLS.
        type: bool
        default: false
      repo_username:
        description: The user for the repository or registry.
        type: str
      repo_password:
        description: That user's password.
        type: str
      pass_credentials:
        description: Whether that login goes to other servers too.
        type: bool
        default: false
      dependency_update:
        description: Whether to fetch the dependencies of a folder.
        type: bool
        default: false
      take_ownership:
        description: Whether to adopt objects that are not the stack's.
        type: bool
        default: false
      skip_crds:
        description: Whether the chart's C(crds/) are left out.
        type: bool
        default: false
      upgrade_crds:
        description: In place of the task's O(upgrade_crds).
        type: bool
      disable_hook:
        description: Whether to do without the hooks.
        type: bool
        default: false
      wait_before_hooks:
        description: Whether post hooks run only once the release is ready.
        type: bool
      post_renderer:
        description: A program that edits the manifest.
        type: str
      history_max:
        description: How many revisions an upgrade keeps.
        type: int
      drift:
        description: In place of the task's O(drift).
        type: str
        choices: [correct, fail, warn, ignore]
  state:
    description:
      - With V(absent) all parts go, against their needs. That takes only O(name) and O(namespace).
      - RV(kept) says what has stayed.
    type: str
    default: present
    choices: [present, absent]
  only:
    description:
      - Names of parts. The others are neither written, awaited nor pruned.
      - It may name a part that has left the list, so that O(prune) removes just that.
    type: list
    elements: str
  prune:
    description:
      - Once all is ready, remove the objects and parts that have left the list. Otherwise they are only named.
      - What holds data, is still needed or has a mark for keeping stays.
    type: bool
    default: false
  prune_kinds:
    description:
      - Kinds that may be pruned although they hold data, as C(Kind) or C(Kind.group).
      - With O(state=absent), also lets a Namespace or CRD take claims and custom objects that the stack did not bring.
    type: list
    elements: str
  expect_plan:
    description:
      - The RV(plan_digest) of a run in check mode. If this run's changes differ, it writes nothing and shows its plan.
      - A run that has nothing to change passes with any digest.
    type: str
  record:
    description:
      - A mapping of up to 4 kB, such as a commit, that is kept with each part of this run and that
        M(convoy.k8s.stack_info) returns. Vaulted values are masked in it.
      - Another mapping than the last counts as a change.
    type: dict
  wait:
    description: Whether to wait until all is ready. A part that another needs is always awaited.
    type: bool
    default: true
  wait_timeout:
    description:
      - One deadline in seconds for the whole task.
      - By default 300, and on top of that the longest chain of the parts' own O(parts[].wait_timeout).
    type: int
  concurrency:
    description: How many requests may be in flight, and how many releases are worked on at once.
    type: int
    default: 16
  rehearse:
    description:
      - Whether a refusal in the plan stops the run before its first write.
      - Left unset, it does if the task waits. If the run changes something that exists, a Pod of each changed template
        and the quotas are tried too.
      - With V(true) all that is always done, and what is in doubt gives a warning.
    type: bool
  restart_on_change:
    description:
      - Whether a Deployment, StatefulSet or DaemonSet rolls when a Secret or ConfigMap that it reads has changed.
      - Left unset, it does for C(env), C(envFrom) and C(subPath). With V(true), also for a volume with one of any part.
    type: bool
  rollback:
    description:
      - Whether a run that fails undoes the parts that it has changed, in reverse. It is red all the same.
      - It does not once a Job or hook of this run has completed, and it removes nothing that holds data.
    type: bool
    default: false
  on_conflict:
    description:
      - What to do about a declared field that another manager holds with another value.
      - V(auto) takes it from kubectl and from managers that update, and fails if the manager applies, as Flux does.
    type: str
    default: auto
    choices: [auto, take, fail]
  field_manager:
    description: The name under which the fields of manifests are held.
    type: str
    default: convoy
  recreate:
    description:
      - For manifests, create an object anew if an immutable field has changed, and run a failed Job again.
      - Never done to what holds data.
    type: bool
    default: false
  recreate_kinds:
    description: Do what O(recreate) does for these kinds alone, given as C(Kind) or C(Kind.group).
    type: list
    elements: str
  sync_waves:
    description: Whether the manifests within a part go by waves, as in M(convoy.k8s.k8s_batch_apply).
    type: bool
"""

EXAMPLES = r"""
- name: Deploy a login, and once that is there a chart and the shop
  convoy.k8s.stack:
    name: platform
    namespace: platform
    prune: true
    parts:
      - name: base
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: platform}}
          - apiVersion: v1
            kind: Secret
            metadata: {name: db-login}
            stringData: {password: "{{ lookup('ansible.builtin.password', '/dev/null') }}"}
        create_only: [{kind: Secret, name: db-login}]
      - name: api
        chart: charts/app
        needs: [base]

- name: Remove it
  convoy.k8s.stack:
    name: platform
    namespace: platform
    state: absent
"""

RETURN = r"""
parts:
  description:
    - Each with C(name), C(kind), C(action) and C(status). A release also has C(namespace) and C(revision).
  returned: once the input has been read
  type: list
  elements: dict
plan:
  description: The lines that the task has printed of its changes.
  returned: always
  type: list
  elements: str
plan_digest:
  description:
    - Stands for the changes of the plan on this cluster. No secret can be guessed from it.
  returned: in check mode and with O(expect_plan), unless the rehearsal has failed
  type: str
kept:
  description: What was to go and stays, each with C(object) and C(reason).
  returned: once the input has been read
  type: list
  elements: dict
objects:
  description: The objects of all parts, as in M(convoy.k8s.k8s_batch_apply).
  returned: always
  type: list
  elements: dict
summary:
  description: The number of objects for each action and status.
  returned: always
  type: dict
causes:
  description: The root causes across all parts, as in M(convoy.k8s.k8s_batch_apply).
  returned: always
  type: list
  elements: dict
rollback:
  description: What came of it, as in M(convoy.k8s.k8s_batch_apply).
  returned: after a failure with O(rollback)
  type: dict
drift:
  description: The edits to releases that O(drift) has found, each with C(object), C(field) and C(manager).
  returned: once the input has been read
  type: list
  elements: dict
taken:
  description: Fields that were taken from another manager, each with C(object), C(field) and C(manager).
  returned: once the input has been read
  type: list
  elements: dict
left:
  description: Declared fields that were left to a controller, each with C(object), C(field) and C(manager).
  returned: once the input has been read
  type: list
  elements: dict
"""

from ..module_utils._module import run_module
from ..module_utils._translate.specs import STACK_SPEC
from ..module_utils._translate.stacks import stack


def main() -> None:
    run_module(STACK_SPEC, stack)


if __name__ == "__main__":
    main()
