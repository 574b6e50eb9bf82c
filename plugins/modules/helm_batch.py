#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_batch
short_description: Install Helm releases side by side, then wait for all of them together
version_added: 1.0.0
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Runs the real C(helm), 3.14 or later. The wait and the diagnosis are those of M(convoy.k8s.k8s_batch_apply).
  - A release gets no new revision if its chart and values are as asked.
  - Values never appear on a command line or in a result, and in a diff only with O(reveal_values).
  - A release that fails does not stop the others, unless it does so in the rehearsal.
  - E(HELM_DRIVER) may be V(secret) or V(configmap).
extends_documentation_fragment:
  - convoy.k8s._batch
  - convoy.k8s._batch.waiting
  - convoy.k8s._batch.rules
  - convoy.k8s._batch.giving_up
  - convoy.k8s._batch.helm
attributes:
  check_mode:
    description: The chart is rendered against the server, and nothing is awaited.
    support: full
  diff_mode:
    description: >-
      Shows the chart's version, and the names of the values, objects and fields that change. With
      O(reveal_values) it shows the objects line by line.
    support: full
options:
  releases:
    description: The Helm releases to install, upgrade or remove.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The release's name.
        type: str
        required: true
      namespace:
        description: The release's namespace. By default the task's O(namespace).
        type: str
      chart:
        description: A name in O(releases[].repo), C(REPO/NAME) after C(helm repo add), a URL, a folder or an archive.
        type: str
      repo:
        description:
          - A repository's URL, C(oci://) too.
          - The login and TLS files that C(helm repo add) or C(helm registry login) stored for it are used.
        type: str
      version:
        description: The chart's version or a range, in quotes. By default the newest.
        type: raw
      values:
        description: Merged over the files and templates. Together they replace the release's earlier values.
        type: dict
      values_files:
        description:
          - Files or URLs. On a local connection they are also looked for in C(files/), and may be vaulted.
          - They are never rendered, so one whose name ends in C(.j2) is refused.
        type: list
        elements: raw
      values_templates:
        description:
          - Jinja templates of values, looked for in C(templates/) on the controller. They may be vaulted.
          - They are merged over O(releases[].values_files). An entry may be a mapping, as in the option C(template) of
            M(convoy.k8s.k8s_batch_apply).
        type: list
        elements: raw
        version_added: 2.0.0
      create_only:
        description:
          - Objects whose existing values are never overwritten or removed. They still gain new keys.
          - A value of the release that goes into one stays as it is stored, so a password may be drawn for each run.
            That holds from 8 characters on, and from 16 if it is only a part of a key's value.
        type: list
        elements: dict
        version_added: 2.0.0
        suboptions:
          kind:
            description: As C(Kind) or C(Kind.group).
            type: str
            required: true
          name:
            description: The object's name. By default all of that kind.
            type: str
      test:
        description:
          - Whether C(helm test) is run once the release is ready. Those that need the release wait for that too.
          - The tests of a revision run until they have passed, and then no more.
        type: bool
        default: false
        version_added: 2.0.0
      create_namespace:
        description: Whether to create the namespace.
        type: bool
        default: false
      needs:
        description:
          - Releases of this task that must be ready first, as C(NAME) or C(NAMESPACE/NAME). Removal is in reverse.
        type: list
        elements: str
      state:
        description: Whether the release is to be installed or removed.
        type: str
        default: present
        choices: [present, absent]
      labels:
        description:
          - Labels for Helm's record of the release. A change of labels alone makes no revision.
          - As in Helm, one that you leave out stays. To remove it, give it the value V(null).
        type: dict
      plain_http:
        description: Whether an OCI registry is reached without TLS.
        type: bool
        default: false
      repo_username:
        description: With O(releases[].repo_password), a login for the chart's repository or OCI registry.
        type: str
        version_added: 1.1.0
      repo_password:
        description: It reaches Helm in a private file that lasts as long as the task, and wins over a stored login.
        type: str
        version_added: 1.1.0
      pass_credentials:
        description: Whether that login also goes to another server to which the repository's index points.
        type: bool
        default: false
        version_added: 1.1.0
      dependency_update:
        description:
          - Whether to fetch the dependencies of a chart that is a folder. The folder itself is not changed.
          - They get the versions in C(Chart.lock) if that fits C(Chart.yaml), and else the newest that are allowed.
        type: bool
        default: false
        version_added: 1.1.0
      take_ownership:
        description:
          - Whether the release adopts objects that exist and are not its own. Needs Helm 3.17.
          - It also lets this chart replace another one that is installed under the release's name.
        type: bool
        default: false
        version_added: 1.1.0
      skip_crds:
        description: Whether the chart's C(crds/) are left out altogether. This wins over O(upgrade_crds).
        type: bool
        default: false
        version_added: 1.1.0
      upgrade_crds:
        description: Whether an upgrade applies this chart's C(crds/). By default the task's O(upgrade_crds).
        type: bool
        version_added: 1.1.0
      disable_hook:
        description: Whether to install, upgrade or remove the release without its hooks.
        type: bool
        default: false
        version_added: 1.1.0
      wait_before_hooks:
        description:
          - Whether post-install and post-upgrade hooks run only once the release is ready.
          - Set V(false) for a chart whose Pods need such a hook, as Airflow's do. O(wait=false) has that effect too.
          - If it is not given, they wait, and a line of progress says so when that takes a while.
        type: bool
        version_added: 1.1.0
      post_renderer:
        description:
          - A program that gets the manifest on standard input and prints the one to install. On Helm 4 too it is a
            path, not a plugin. On a local connection it is also looked for in C(files/).
          - It runs several times in each task, since a change in its output starts an upgrade.
        type: str
        version_added: 1.1.0
      history_max:
        description: How many revisions an upgrade keeps; V(0) keeps all. By default Helm's 10.
        type: int
        version_added: 1.1.0
      drift:
        description: What to do about edits to this release's objects. By default the task's O(drift).
        type: str
        choices: [correct, fail, warn, ignore]
        version_added: 1.1.0
  namespace:
    description: The namespace for releases that name none. By default the context's.
    type: str
  state:
    description: With V(absent), all the releases are removed, whatever each says itself.
    type: str
    default: present
    choices: [present, absent]
    version_added: 2.0.0
  wait:
    description: Whether to wait until all is ready. A release that holds another back is always awaited.
    type: bool
    default: true
  concurrency:
    description: How many releases are worked on at once.
    type: int
    default: 16
  on_conflict:
    description:
      - What an install or upgrade does about a declared field that another manager holds with another value.
      - V(auto) takes it, with a warning, from kubectl and from managers that update. If the manager applies, as Flux
        does, the release fails before anything is written.
      - V(take) always takes it, and V(fail) always fails the release.
      - Autoscaled replicas, and placeholders that a controller has filled, keep their live value under all three.
    type: str
    default: auto
    choices: [auto, take, fail]
    version_added: 1.1.0
  rehearse:
    description:
      - Whether the changed objects of all releases, and a Pod of each changed template, are tried on the server first.
        If one release cannot work, none is written.
      - Left unset, that is done if the task waits and would change a release that exists.
      - With V(true) it is always done, and what is in doubt gives a warning.
    type: bool
    version_added: 1.1.0
  restart_on_change:
    description:
      - Whether a Deployment, StatefulSet or DaemonSet rolls when a Secret or ConfigMap that it reads has changed.
        That makes no revision.
      - Left unset, it does for C(env), C(envFrom) and C(subPath), whoever has made the change.
      - With V(true), also for a volume with one of the release's own. Changing this option restarts nothing.
    type: bool
    version_added: 2.0.0
  prune_kinds:
    description:
      - Kinds, as C(Kind) or C(Kind.group), whose objects may be deleted although they hold data.
      - Otherwise a claim, volume, Namespace, CRD or custom object that leaves a chart stays, and a release is not
        removed if its Namespace or CRD would take claims or custom objects of others with it.
    type: list
    elements: str
    version_added: 2.0.0
  rollback:
    description:
      - Whether a release whose upgrade fails goes back to the last revision that was seen ready.
        The task is red all the same.
      - It does not once a Job or hook has completed since that revision, or if that would downgrade a CRD.
    type: bool
    default: false
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Install a database and, once it is ready, the shop
  convoy.k8s.helm_batch:
    namespace: shop
    releases:
      - name: database
        chart: charts/app
        create_namespace: true
      - name: shop
        chart: charts/app
        values:
          greeting: Open for business
        needs: [database]
"""

RETURN = r"""
releases:
  description: Each with C(name), C(namespace), C(action), C(status) and C(revision).
  returned: once the cluster has been reached
  type: list
  elements: dict
taken:
  description: Fields that were taken from another manager, each with C(object), C(field) and C(manager).
  returned: once the cluster has been reached
  type: list
  elements: dict
left:
  description: Declared fields that were left to a controller, each with C(object), C(field) and C(manager).
  returned: once the cluster has been reached
  type: list
  elements: dict
plan:
  description: The lines that the task has printed of its changes.
  returned: once the cluster has been reached
  type: list
  elements: str
rollback:
  description: What came of it, as in M(convoy.k8s.k8s_batch_apply).
  returned: after a failure with O(rollback)
  type: dict
drift:
  description: The edits that O(drift) has found, each with C(object), C(field) and C(manager).
  returned: once the cluster has been reached
  type: list
  elements: dict
objects:
  description:
    - The releases' objects, as in M(convoy.k8s.k8s_batch_apply). A release that failed is one of kind C(Release).
  returned: always
  type: list
  elements: dict
summary:
  description: The number of objects for each action and status.
  returned: always
  type: dict
causes:
  description: The root causes, as in M(convoy.k8s.k8s_batch_apply).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils._module import run_module
from ..module_utils._translate.helm import helm_batch
from ..module_utils._translate.specs import HELM_SPEC


def main() -> None:
    run_module(HELM_SPEC, helm_batch)


if __name__ == "__main__":
    main()
