---
release_summary: The plain task is the safe task, for manifests and charts alike. A stack deploys a whole platform, and
  the playbooks run a fleet of Viyas. ``docs/upgrading.md`` lists what to check.
breaking_changes:
  - 'k8s_batch_apply, helm_batch, roles - if your Pods read a Secret or ConfigMap through ``env``, ``envFrom`` or ``subPath``,
    they now restart when it changes, whoever changed it, so that none runs on old values. The first run only writes
    an annotation. To restart by hand as before, set ``restart_on_change: false``.'
  - 'k8s_batch_apply, helm_batch, roles - if you update with ``rehearse`` unset, the update is now tried first, and nothing
    is written if one part cannot work, so that nothing is left half changed. To have the rest applied, set ``rehearse:
    false`` or ``continue_on_error``; for Viya, ``viya_rehearse: false``.'
  - helm_batch - if a chart drops a claim, volume, Namespace, CRD or custom object, or what a workload still needs, the
    upgrade now leaves it, so that no data is lost. To have it deleted, put its kind into ``prune_kinds``.
  - helm_batch - if a chart has a claim, volume or Namespace as a hook, which Helm would delete and make anew, the release
    is refused, so that its data survives. If that may go, add the kind to ``prune_kinds``.
  - 'helm_batch - if you give an installed release another chart, that is refused, so that a name used twice replaces
    no application. To replace it, set ``take_ownership: true`` on the release.'
  - 'k8s_batch_apply, helm_batch - if ``state: absent`` names a Namespace or CRD with claims or custom objects that the
    task did not bring, it is refused, so that others'' data stays. Delete those first, or add ``Namespace`` or ``CustomResourceDefinition``
    to ``prune_kinds``. An object that another set or a release has taken over stays too; remove it through its new holder.'
  - 'k8s_batch_apply - if you use ``prune``, it now leaves what a remaining workload needs and what has the mark for
    keeping of Helm, Argo CD, Flux or kpt, so that the next Pod can start. To have it pruned, take the reference or the
    mark away. It now does prune routes and the Prometheus operator''s monitors and rules, which hold no data; to keep
    one, give it ``helm.sh/resource-policy: keep``.'
  - k8s_batch_apply - if your manifests have Helm's or Argo CD's hooks for deletions, rollbacks, failed syncs or tests,
    those are skipped, so that no clean-up Job runs in an install. To apply one, take its hook annotation off.
  - k8s_batch_apply, k8s_batch_wait, helm_batch - if you pass an empty ``kubeconfig``, ``context``, ``host`` or ``namespace``,
    or a release's ``version``, that is an error, so that an unset variable cannot choose another target. Write ``{{
    value or omit }}`` where empty means "not given". In a deletion this also holds for a document's empty ``namespace``
    if the task gives none, and for a null one beside ``label_selectors`` or ``delete_all``.
  - k8s_batch_apply, helm_batch - if you read the values of ConfigMaps or ``env`` in ``plan`` or ``patch``, they are
    now hidden, so that no credential reaches a log. Run with ``--diff`` to see them.
  - 'k8s_batch_apply, k8s_batch_wait - if you read vaulted values from ``result``, they are now left out like a Secret''s
    data, so that they reach no log. Set ``reveal_secrets: true``.'
  - All modules - if you read a failed task's JSON in the log, it now has only the first line of ``msg`` unless something
    can use the result, so that each cause is printed once and as lines. For all of it, give the task ``register``, or
    run with ``-v``.
  - 'k8s_batch_apply - if you add to a manifest with an inline mapping and ``apply: true``, that is now a whole document
    and replaces the manifest''s fields, so that one rule holds for every form of input. Take ``apply: true`` off the
    fragment, or give it a ``field_manager`` of its own. On objects that 1.1 has written, such a fragment goes on adding.'
  - k8s_batch_apply - if two runs share an ``apply_set``, the second now waits even if it has nothing to write, so that
    it is not green for a change that is then rolled back. Give it a ``wait_timeout`` that outlasts the first.
  - 'k8s_batch_apply - if your manifests have ``argocd.argoproj.io/sync-wave``, it now counts, so that they go in the
    order that their authors meant. To ignore it, set ``sync_waves: false``.'
  - k8s_batch_apply - if a ``depends-on`` or a sync wave cannot be honoured, the task is refused, and one that names
    a missing object waits for it, so that no gate opens in silence. Correct or remove the entry that the message names.
  - 'k8s_batch_apply - if a patch or an inline definition has an unknown field, it is refused, so that a typo is not
    dropped in a green run. Correct it, or set ``validate: {fail_on_error: false}``.'
  - 'k8s_batch_apply, helm_batch - if a CRD would lose a field that one of its objects uses, it is refused, so that the
    server erases no stored value. Take the field out of those first; for manifests, ``prune_kinds: [CustomResourceDefinition]``
    lets it go.'
  - 'k8s_batch_apply, k8s_batch_wait, helm_batch - if someone has paused a Deployment that has old Pods, it is not ready,
    so that green means that the new version runs. Resume it, or declare ``paused: true``.'
  - helm_batch, baseline - if you edit a release's objects by hand, the next run puts them back, so that the cluster
    is as declared. Put edits that are to stay into the values, or set ``drift`` or ``baseline_drift`` to ``warn``.
  - 'helm_batch - if a chart has ``crds/``, an upgrade now applies them, so that the cluster accepts the chart''s new
    fields. Where something else looks after them, set ``upgrade_crds: false``, or ``skip_crds: true`` on the release.'
  - helm_batch - if you delete an object of a release to force an upgrade, only that object comes back, so that no hook
    runs and no password is drawn anew. For an upgrade, change a value.
  - 'helm_batch - if a release''s install hook has never succeeded, it stays red, so that no upgrade passes over the
    hook. Remove the release and install it again, or run once with ``disable_hook: true``.'
  - helm_batch - if ``values_files`` has a file that ends in ``.j2``, ``.jinja`` or ``.jinja2``, it is refused, so that
    its braces are not deployed as they stand. Move it to ``values_templates``, or rename it.
  - Playbooks - if your inventory has a group ``viya``, they run for each of its hosts and not once for ``localhost``,
    so that one command serves a fleet. Those hosts' reports are named ``preflight-HOST``. To run once, add ``--limit
    localhost``.
  - roles - if ``NAMESPACE``, ``KUBECONFIG``, ``kube_context``, ``CLUSTER_NAME``, ``CONFIG``, ``TFSTATE``, ``BASE_DIR``,
    ``DEPLOY_DIR``, ``V4_CFG_CADENCE_VERSION``, a ``*_NAMESPACE`` or a ``*_CHART_VERSION`` is empty, that is an error,
    so that no default chooses another target. Remove the line, or make it null.
  - roles - if you pass a variable to a role, as in the ``vars`` of ``include_role``, it now wins over ``CONFIG`` and
    the Terraform state, so that the role acts where you call it to. Remove it there if the file is meant. Other sources
    that disagree on ``NAMESPACE``, ``KUBECONFIG``, ``kube_context`` or ``CLUSTER_NAME`` are refused; remove one, or
    decide with an extra var.
  - baseline - if its user has few rights, note that the role is now the stack ``baseline``, so that all releases are
    rehearsed before the first is written. Let that user write ConfigMaps and Leases in ``kube-system``.
  - 'viya - if you change the version, a backup now comes first, so that there is a way back. Set ``viya_backup_before_update:
    false`` to do without. A backup whose persistence label is not ``Completed`` fails; read its Job''s log.'
  - viya - if your ``viya_wait_timeout`` is tight, raise it by the time of a backup. It now covers that and the operator
    too, so that a run ends when you said. A Viya is ready only once its claims are bound or wait for their first Pod.
  - viya - if a build drops a claim or a PostgreSQL cluster, a run would strip all of ``site-config``, or an uninstall
    has another site's ``CLUSTER_NAME`` or state or meets others' claims, it is refused, so that no data is lost. If
    it is meant, add ``changes.data``, ``changes.site_config``, ``uninstall.cluster`` or ``uninstall.claims`` to ``preflight_waive``.
    Start a stopped Viya before you deploy to it.
  - viya - if your files have a placeholder of SAS's examples, a transformer that matches nothing or a broken ``sitedefault.yaml``,
    or two sites share a host name, database or deploy folder, the run stops, so that green means that your settings
    hold. Correct the file, or add the finding's id to ``preflight_waive``.
  - viya - if a load balancer exists though its ``V4_CFG_*_ENABLE_LOADBALANCER`` is false, it is deleted, so that nothing
    stays exposed. To keep it, set the variable, or add ``cluster.viya_load_balancers`` to ``preflight_waive``.
  - verify - if the licence or a certificate has expired, it fails, so that a nightly job notices. Renew it, or add ``expiry``
    to ``preflight_waive``.
major_changes:
  - The playbook ``convoy.k8s.status`` tells the state of a Viya that any tool has installed, with a page for each site
    and an overview.
  - viya - ``--check`` and ``--diff`` show the plan of the built objects under every method, and each build leaves ``site.yaml``.
  - stack - new module that deploys charts and manifests as one platform, with one plan, approval, pruning and rollback.
  - stack_info - new module that tells which stacks, apply sets and releases are deployed, and how they are doing.
  - The collection runs on ansible-core 2.16 to 2.22.
minor_changes:
  - viya - ``stop``, ``start``, ``backup``, ``verify``, ``status`` and ``support_bundle`` are entry points of the role.
  - preflight - it tries the LDAP settings of ``sitedefault.yaml``, with the library ``ldap3``.
  - baseline - ``baseline_ingress_controller`` leaves the ingress controller to someone else. By default, none is installed
    beside another's.
  - version_compat, upgrade_path - they read the variable ``viya_cadences``.
  - A support bundle has the SASDeployment and the operator's log.
  - The playbook ``fetch_site_config`` gets your own files back out of a live SASDeployment.
  - helm_batch - a release that a dead run of ours has left pending is mended by the next.
  - The plan names the data that goes with a deletion, and what stays and why.
  - helm_batch - ``--check`` tries every object on the server, and lists a chart's ``crds/``.
  - helm_batch - the task is red if someone rolls back, overwrites or deletes what it is waiting for.
  - helm_batch - entries that a controller adds to a shared list, such as ``imagePullSecrets``, stay.
  - helm_batch - the option ``restart_on_change``, and the choice ``fail`` for ``drift`` and ``baseline_drift``.
  - k8s_batch_apply, helm_batch - a live Service gets a new selector only once a Pod that matches it is ready.
  - A custom object that is pending is followed to its Pods and claims, also through other custom objects.
  - A healthy run prints no ``cause:`` line while a claim binds, a probe fails at first, or a finalizer does its work.
  - helm_batch - new keys ``values_templates``, ``create_only`` and ``test``, and new options ``state`` and ``rollback_despite``.
  - helm_batch - a misspelt key of a release is told with the nearest name, and a removal names the CRDs that stay.
  - k8s_batch_apply - ``state=absent`` with nothing but ``apply_set`` removes that set.
  - k8s_batch_apply, helm_batch - the plan says which objects the server could not try.
  - A run names the objects that it has created and updated.
bugfixes:
  - viya - checks that need the assets, such as that of the mirror, run again after the download.
  - preflight - ``inputs.database`` connects with TLS as ``ssl_enforcement_enabled`` says, and the page's chart shows
    a planned Kubernetes version.
  - verify - it reads the licence that is in use, and not the newest.
  - upgrade_path - of two orders, it takes the one that needs no opt-in.
  - k8s_batch_apply - ``rollback`` left new NetworkPolicies, quotas, roles and accounts, and said that it had removed
    them.
  - k8s_batch_apply - after a lost reply, ``rollback`` took a controller's annotation for someone's edit.
  - k8s_batch_apply, helm_batch - ``rollback`` deleted a new Secret that a Pod had started with.
  - helm_batch - ``rollback`` went to a revision that had never been ready.
  - helm_batch - a removal that was stuck was green when run again, and removed what it needed.
  - helm_batch - an object that another release had adopted was deleted with its former release.
  - helm_batch - the advice for a release in ``pending-rollback`` led back to the broken revision.
  - viya - a backup was started beside a running incremental one.
  - k8s_batch_apply, helm_batch - a dropped ``serviceAccountName`` came back through the alias ``serviceAccount``.
  - helm_batch - a key that left a Secret's ``stringData`` stayed.
  - k8s_batch_apply - the plan lacked removals where a field had to be cleared first, as for ``strategy.type``.
  - k8s_batch_apply - only some kinds were noticed when they were deleted during the wait.
  - k8s_batch_apply - an object could not go from one version of its CRD to another that has a further default.
  - k8s_batch_apply - Ctrl-C left the apply set's Lease held.
  - The rehearsal's quota sums missed a LimitRange's defaults, Pod-level resources, overhead and early sidecars, and
    counted a suspended Job.
  - Any annotation of Reloader's turned restarts off, even one for another object.
  - A workload that KEDA had paused was woken.
  - An Argo Rollout with ``workloadRef``, an inconclusive AnalysisRun, an unmanaged KafkaTopic and a ListenerSet were
    misjudged.
  - A long list failed if its continue token expired.
  - A Job's back-off was taken to end at 360 s, and a StatefulSet's partition did not count from ``ordinals.start``.
  - The cause for an image volume named the container's image, and a container's own ``restartPolicy`` was ignored.
  - helm_batch - a login for Docker Hub was not used, and a chart that was rendered without the server saw no kinds among
    its capabilities.
  - helm_batch - a release that someone else had installed from a folder was upgraded if its chart draws a value at random.
security_fixes:
  - Plans showed credentials in ConfigMaps, diffs showed vaulted values, and a play showed passwords in a container's
    log.
