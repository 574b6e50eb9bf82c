---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release. The playbooks are ``deploy``, ``preflight``,
        ``verify`` and ``eks_preflight``. The options, return keys, variables, tags,
        finding ids and labels of this release keep working in every later one.
    modules:
      - description: Findings on whether EKS nodes could join in a given VPC.
        name: eks_network_info
        namespace: ''
      - description: Install Helm releases side by side, then wait for all of them
          together.
        name: helm_batch
        namespace: ''
      - description: Apply every document of a definition, then wait for all of them
          together.
        name: k8s_batch_apply
        namespace: ''
      - description: Wait for objects that someone else applied, and say why they
          are not ready.
        name: k8s_batch_wait
        namespace: ''
    objects:
      role:
        - description: Install the components that Viya needs of a cluster.
          name: baseline
          namespace: null
        - description: Stop a doomed baseline or Viya install in seconds.
          name: preflight
          namespace: null
        - description: Install or update SAS Viya, and wait until it is ready.
          name: viya
          namespace: null
    plugins:
      lookup:
        - description: The order of Viya updates and Kubernetes upgrades that stays
            supported.
          name: upgrade_path
          namespace: null
        - description: Which Kubernetes versions a SAS Viya release supports, and
            back.
          name: version_compat
          namespace: null
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
        - A DaemonSet whose only nodes are down is no longer green, and a node that
          is down is named as the cause.
        - A crash loop is noticed in any number of namespaces and on a node that reports
          late. If Pods cannot be listed, a warning says so.
        - A crashing container without a readiness probe is no longer green because
          it started just before ``wait_timeout``, nor listed as ready beside another
          failure.
        - A credential plugin, Helm or another program that leaves a child running
          no longer hangs the task.
        - A custom object whose own message says "deleted" no longer gets advice about
          ``ownerReferences``.
        - A custom object without a rule is no longer green while its status says,
          by the usual conventions, that it is broken or busy.
        - A missing command, and a root image under ``runAsNonRoot``, end the wait
          at once.
        - A reply that trickles in no longer carries a task past ``wait_timeout``.
        - A wait over many namespaces no longer starts a thread for each.
        - An ``ftp`` URL in ``src`` honours the task's ``NO_PROXY``.
        - As in kubectl, a client certificate wins over a plugin, a token stands in
          for a missing ``tokenFile``, a plugin may print YAML, redirects are followed,
          ``SSL_CERT_DIR`` is read, and the cluster's CA may sign an https proxy.
        - Masking no longer takes minutes for a large Secret, or loses values between
          threads.
        - Progress goes to standard error under any callback but the default, so that
          JSON output stays JSON.
        - Quantities such as ``1Pi``, ``129e6``, ``500u`` and ``.5`` are understood.
        - When connections fall silent, the objects are read afresh before the verdict,
          or else the connection is blamed.
        - baseline - ``baseline_extra_releases`` and ``baseline_wait_rules`` are validated
          as by ``helm_batch``. A state such as ``Absent`` installed.
        - baseline - a StorageClass that a claim or a claim template names is never
          removed, by an install or an uninstall.
        - baseline - the Helm releases of every release of viya4-deployment are recognised,
          and a run is not green while ``LOADBALANCER_SOURCE_RANGES`` or the private
          mode is not applied.
        - deploy - a ``viya_state`` or ``baseline_state`` that contradicts the tags
          is refused. It removed Viya in spite of ``install``.
        - eks_network_info, eks_preflight - a tfvars file without ``vpc_id`` is judged
          instead of skipped. Overlapping ranges, an incomplete ``subnets`` map, and
          control plane subnets in one zone or a barred one now fail.
        - eks_network_info, eks_preflight - an IPv6-only subnet, or any other reply
          of AWS without an optional key, no longer ends the task.
        - eks_network_info, eks_preflight - endpoints are recognised and named correctly
          in China, the European Sovereign Cloud and the ISO regions.
        - helm_batch - a Job that has failed and is gone is created again, where the
          next run was green and unchanged.
        - helm_batch - a ``socks5h`` proxy works. Helm refused it, with a message
          that showed the proxy's password.
        - helm_batch - a failed hook comes with its log, even if Helm deletes it.
        - helm_batch - a reinstall after ``helm uninstall --keep-history`` is not
          upgraded again by the next run.
        - helm_batch - a release that another ``needs`` no longer counts as ready
          between two crashes of a container without a probe.
        - helm_batch - a release with ``repo`` no longer fails with "no cached repo
          found" once ``helm repo add`` has been run.
        - helm_batch - a release with an object that has failed for good is red at
          once, without waiting for its other objects.
        - helm_batch - a removed API version in the chart or in the stored revision
          fails in check mode too, with the way out.
        - helm_batch - an upgrade keeps autoscaled replicas, and placeholders that
          a controller has filled.
        - helm_batch - changed ``labels`` are written, and ``HELM_DRIVER`` is honoured
          or refused.
        - helm_batch - errors name the next step that fits their cause, do not mask
          the names of objects, and count releases.
        - helm_batch - on Helm 4, a ``kubectl patch`` of a declared field no longer
          makes every later upgrade fail.
        - helm_batch - on Helm 4, an install no longer overwrites an existing CRD,
          unless ``upgrade_crds`` is set.
        - helm_batch - the API server's warnings, as of a field that it has dropped,
          are no longer swallowed.
        - helm_batch - the login and TLS settings that ``helm repo add`` stored for
          a repository's URL are used.
        - helm_batch - the run after a failed first install no longer passes over
          the chart's install hooks in silence.
        - helm_batch - with ``wait=false``, Helm no longer waits for the Pods before
          it runs a post-install or post-upgrade hook.
        - k8s_batch_apply - ``preserve`` recognises list entries to which the server
          has added defaults.
        - k8s_batch_apply - ``recreate`` also runs a Job again that has failed and
          is still stopping its Pods.
        - k8s_batch_apply - ``recreate`` keeps to ``on_conflict``, shared fields and
          ``preserve``, and does not delete a Service whose new address or node port
          is taken.
        - k8s_batch_apply - a diff masks what looks like a credential in ``env`` and
          ConfigMaps, and its headers name the act.
        - k8s_batch_apply - a patch keeps TCP and UDP on one port apart, and is refused
          if its result would lack a list's entry.
        - k8s_batch_apply - a refused object no longer blocks later prunes, an empty
          map of another manager's can be filled, and a renamed Service gets its predecessor's
          node port.
        - k8s_batch_apply - an apply set without ``namespace`` does not prune another
          environment's objects.
        - k8s_batch_apply - an empty ``definition`` with ``kind`` and ``name`` stands
          for that object.
        - k8s_batch_apply - an empty value of the wrong type is no longer reported
          as unchanged.
        - k8s_batch_apply - an inline ``apply=true`` no longer erases what a file
          or template declared without ``apply``.
        - k8s_batch_apply - an object that a failed removal keeps has the status ``pending``,
          and stays in its apply set's record.
        - k8s_batch_apply - deleting by selection refuses an empty ``namespace`` or
          selector, and warns if there is no namespace.
        - k8s_batch_apply - indirect and cluster-scoped owners of claims are not pruned,
          nor is what another manager now applies.
        - k8s_batch_apply - the task is red if a workload is rolled back, changed
          or scaled to 0 during the wait, or if a ConfigMap, Secret or Service is
          deleted.
        - k8s_batch_wait - a namespace that is Terminating is red, and its finalizer
          is named.
        - roles - a secret that is one Jinja reference is evaluated, and fails if
          that is undefined.
        - roles - in a playbook of your own, the tags ``contour`` and ``nginx`` have
          no effect.
        - roles - the Terraform states of the four viya4-iac projects, and the vars
          files of viya4-deployment from 8.0.0 on, are accepted. An unusual value
          warns.
        - roles - the tags ``contour`` and ``nginx`` add a controller, and no longer
          override the ingress type.
        - viya - ``V4_CFG_TLS_TRUSTED_CA_CERTS`` may be one file, and ``folder_owner``
          and ``folder_group`` are used.
        - viya - a failure on the jump server is no longer buried in its banner, and
          one of sudo says what to allow.
        - viya - a file in ``site-config`` is no longer dropped because a file of
          the same name is mentioned elsewhere.
        - viya - the registry password of the assets is no longer cut at a quote or
          a blank.
        - viya - the role and ``verify`` also await CAS and ``sas-httpproxy-root``,
          and warn of a CAS server that runs an old configuration.
      minor_changes:
        - A large batch takes about half the memory.
        - An empty ``kubeconfig``, ``context`` or ``host`` gives a warning that names
          the cluster which is used instead.
        - Each entry of ``causes`` has a ``reason``.
        - Readiness rules for Argo Rollouts, Cluster API, Crossplane, ECK, KEDA, Rook,
          Strimzi and volume snapshots.
        - The manual is written for newcomers, with pages on troubleshooting by message
          and on many clusters.
        - The option ``give_up_after``, and the variable ``viya_give_up_after``, end
          a wait that has reached nothing new for that long.
        - The server's URL may hold a login, as in the kubeconfig that ansible-operator
          writes.
        - Warnings for a claim that has not grown, a Service whose selector matches
          nothing, and a custom status that cannot be read or is from before the change.
        - What a credential plugin prints while it waits, such as a login link, is
          shown.
        - eks_network_info, eks_preflight - new checks ``eks.variables``, ``eks.internet_gateway``,
          ``eks.database_zones`` and ``eks.public_addresses``. Before the apply, also
          allow ``ec2:DescribeAvailabilityZones`` and ``ec2:DescribeInternetGateways``;
          without them the checks that need them are ``unknown``.
        - helm_batch - ``drift`` (``warn``, ``correct`` or ``ignore``) finds edits
          to the objects of a release that needs no upgrade, and the result lists
          them in ``drift``. The baseline has ``baseline_drift``.
        - helm_batch - a release takes ``take_ownership``, ``dependency_update``,
          ``skip_crds``, ``disable_hook``, ``wait_before_hooks``, ``post_renderer``,
          ``history_max``, ``repo_username``, ``repo_password`` and ``pass_credentials``.
        - helm_batch - an install or upgrade warns when a chart's ``crds/`` differ
          from the cluster's, and ``upgrade_crds`` applies them first. The baseline
          does so for its own charts.
        - helm_batch - an upgrade that would overwrite a field that another tool applies,
          such as Flux, fails before it writes anything, on Helm 3 too. ``on_conflict=take``
          overwrites the field.
        - helm_batch - it warns before it deletes a CRD that has objects, or replaces
          a release of another chart.
        - helm_batch - the option ``on_conflict`` (``auto``, ``take`` or ``fail``)
          decides about declared fields that another manager holds, as in ``k8s_batch_apply``.
          The result lists the fields in ``taken`` and ``left``. The baseline's releases
          use ``auto``.
        - helm_batch - with ``reveal_values``, a diff shows the rendered objects line
          by line, with secrets masked.
        - k8s_batch_apply - ``patches`` changes documents on their way in. It needs
          the library jsonpatch.
        - k8s_batch_apply - ``recreate_kinds`` is ``recreate`` for the named kinds
          alone.
        - k8s_batch_apply - ``sync_waves`` orders by Argo CD's waves. Hooks that are
          applied as plain objects get a warning.
        - k8s_batch_apply - a Lease keeps two runs from writing one apply set. A user
          who may not take it gets a warning.
        - k8s_batch_apply - a failed write returns the server's ``reason``.
        - k8s_batch_apply - a run prints the fields that it removed and the objects
          that it pruned.
        - k8s_batch_apply - a run that changes something prints its tally and what
          it deleted, recreated or restarted, and check mode prints the changed fields.
          The result has them in ``plan`` and in ``objects[].patch``.
        - k8s_batch_apply - a warning names Pods that keep the old data of a changed
          Secret or ConfigMap, and ``restart_on_change`` rolls them.
        - k8s_batch_apply - an object is written only once what its ``config.kubernetes.io/depends-on``
          names is ready.
        - k8s_batch_apply - behind ansible-operator's proxy, objects are created with
          a POST, and so get their owner reference.
        - k8s_batch_apply - it warns of a stale ``resourceVersion`` in an inline definition,
          of ``module_defaults`` for kubernetes.core that it does not inherit, and
          of fields that only the last-applied annotation still lists.
        - k8s_batch_apply - kinds that can only be created, such as access reviews,
          work.
        - k8s_batch_apply, helm_batch - ``rehearse`` tries a change on the server,
          with its Pods and quotas, and writes nothing if it cannot work. The Viya
          role has ``viya_rehearse``.
        - k8s_batch_apply, helm_batch - ``rollback`` takes back the task's writes
          after a failure.
        - k8s_batch_apply, k8s_batch_wait - a kind with a bare version is found in
          the one group that serves it.
        - playbooks - ``stop``, ``start``, ``backup``, ``support_bundle`` and ``remove_ingress_nginx``
          are new.
        - preflight - ``preflight_kubernetes_version`` judges a planned version. For
          a release beyond the table, it says if the cluster is too old for the earlier
          ones.
        - preflight - it warns if no StorageClass is the default, and that ingress-nginx
          is retired.
        - roles - ``ansible-doc`` shows each variable as an option, under the entry
          point ``variables``, which checks them.
        - roles - a message about a value says where it was set.
        - roles - each step is a task of its own, with a tag such as ``viya_build``
          and an entry point for ``tasks_from``. ``--list-tasks``, ``--skip-tags``
          and ``--start-at-task`` work on ``deploy``, and a play builds the kustomization
          once.
        - roles - on a site that exists, what is live wins over a default. That covers
          the ingress type, storage classes, the class of every claim, load balancers,
          the operator's binding, and generated files that mean the same as ours.
        - roles - the preflight, check mode and the run tell what will restart, be
          replaced or be deleted.
        - verify - it warns of certificates and a licence that end within 30 days.
        - viya - ``viya_last_transformers`` places transformers after SAS's, ``viya_deployment_annotations``
          annotates the SASDeployment, and ``viya_load_balancer_mode`` says whether
          the load balancers of CAS, SAS/CONNECT and Consul are internal.
        - viya - a change of version lists the versions passed, and with ``viya_backup_before_update``
          begins with a backup.
        - viya - a document in ``site-config`` with a ``$patch`` directive is used
          as a merge patch.
        - viya - a kept licence that is about to end is fetched anew, and its date
          is also read from ``EXPIRE``.
      release_summary: 'For the second day: a change can be rehearsed, ordered, given
        up on and rolled back; Helm releases are checked for hand edits; a Viya that
        viya4-deployment installed is taken over as it runs; and there are playbooks
        to stop, start and back it up. Playbooks written for 1.0 keep working, and
        upgrading the collection changes no object and restarts no Pod. Some runs
        that 1.0 let pass are now red: a DaemonSet whose only nodes are down, a custom
        object whose status says that it is broken, a workload that is rolled back
        or scaled to 0 during the wait, a wait in a namespace that is Terminating,
        a Viya whose CAS is not ready, and an ingress that is more open than its variables
        say.'
      security_fixes:
        - A Secret from outside the batch is masked in ``causes``, whether a Pod gets
          it through a projected volume or another container, and whether it shows
          in a log, a termination message or a probe's output. If the Pod's Secrets
          cannot be read, that text is withheld.
        - A task that is ended by a signal or an ``async`` timeout no longer leaves
          a kubeconfig or other credentials in the temporary folder.
        - helm_batch - values with names such as ``pass`` or ``credentials`` are masked,
          as are passwords with spaces or quotes.
        - preflight - the login of a mirror without TLS is no longer sent to a token
          service whose address merely begins like the mirror's.
    fragments:
      - changing-safely.yml
      - connections-and-masking.yml
      - eks-planned-network.yml
      - green-means-running.yml
      - helm-repositories-and-conflicts.yml
      - helm-second-day.yml
      - jump-server-messages.yml
      - nothing-lost.yml
      - order-and-gates.yml
      - real-sites.yml
      - release.yml
      - socks5h-for-helm.yml
      - steps-and-chores.yml
    release_date: '2026-12-29'
  2.0.0:
    changes:
      breaking_changes:
        - All modules - if you read a failed task's JSON in the log, it now has only
          the first line of ``msg`` unless something can use the result, so that each
          cause is printed once and as lines. For all of it, give the task ``register``,
          or run with ``-v``.
        - Playbooks - if your inventory has a group ``viya``, they run for each of
          its hosts and not once for ``localhost``, so that one command serves a fleet.
          Those hosts' reports are named ``preflight-HOST``. To run once, add ``--limit
          localhost``.
        - baseline - if its user has few rights, note that the role is now the stack
          ``baseline``, so that all releases are rehearsed before the first is written.
          Let that user write ConfigMaps and Leases in ``kube-system``.
        - helm_batch - if ``values_files`` has a file that ends in ``.j2``, ``.jinja``
          or ``.jinja2``, it is refused, so that its braces are not deployed as they
          stand. Move it to ``values_templates``, or rename it.
        - helm_batch - if a chart drops a claim, volume, Namespace, CRD or custom
          object, or what a workload still needs, the upgrade now leaves it, so that
          no data is lost. To have it deleted, put its kind into ``prune_kinds``.
        - 'helm_batch - if a chart has ``crds/``, an upgrade now applies them, so
          that the cluster accepts the chart''s new fields. Where something else looks
          after them, set ``upgrade_crds: false``, or ``skip_crds: true`` on the release.'
        - helm_batch - if a chart has a claim, volume or Namespace as a hook, which
          Helm would delete and make anew, the release is refused, so that its data
          survives. If that may go, add the kind to ``prune_kinds``.
        - 'helm_batch - if a release''s install hook has never succeeded, it stays
          red, so that no upgrade passes over the hook. Remove the release and install
          it again, or run once with ``disable_hook: true``.'
        - helm_batch - if you delete an object of a release to force an upgrade, only
          that object comes back, so that no hook runs and no password is drawn anew.
          For an upgrade, change a value.
        - 'helm_batch - if you give an installed release another chart, that is refused,
          so that a name used twice replaces no application. To replace it, set ``take_ownership:
          true`` on the release.'
        - helm_batch, baseline - if you edit a release's objects by hand, the next
          run puts them back, so that the cluster is as declared. Put edits that are
          to stay into the values, or set ``drift`` or ``baseline_drift`` to ``warn``.
        - k8s_batch_apply - if a ``depends-on`` or a sync wave cannot be honoured,
          the task is refused, and one that names a missing object waits for it, so
          that no gate opens in silence. Correct or remove the entry that the message
          names.
        - 'k8s_batch_apply - if a patch or an inline definition has an unknown field,
          it is refused, so that a typo is not dropped in a green run. Correct it,
          or set ``validate: {fail_on_error: false}``.'
        - k8s_batch_apply - if two runs share an ``apply_set``, the second now waits
          even if it has nothing to write, so that it is not green for a change that
          is then rolled back. Give it a ``wait_timeout`` that outlasts the first.
        - 'k8s_batch_apply - if you add to a manifest with an inline mapping and ``apply:
          true``, that is now a whole document and replaces the manifest''s fields,
          so that one rule holds for every form of input. Take ``apply: true`` off
          the fragment, or give it a ``field_manager`` of its own. On objects that
          1.1 has written, such a fragment goes on adding.'
        - 'k8s_batch_apply - if you use ``prune``, it now leaves what a remaining
          workload needs and what has the mark for keeping of Helm, Argo CD, Flux
          or kpt, so that the next Pod can start. To have it pruned, take the reference
          or the mark away. It now does prune routes and the Prometheus operator''s
          monitors and rules, which hold no data; to keep one, give it ``helm.sh/resource-policy:
          keep``.'
        - k8s_batch_apply - if your manifests have Helm's or Argo CD's hooks for deletions,
          rollbacks, failed syncs or tests, those are skipped, so that no clean-up
          Job runs in an install. To apply one, take its hook annotation off.
        - 'k8s_batch_apply - if your manifests have ``argocd.argoproj.io/sync-wave``,
          it now counts, so that they go in the order that their authors meant. To
          ignore it, set ``sync_waves: false``.'
        - 'k8s_batch_apply, helm_batch - if ``state: absent`` names a Namespace or
          CRD with claims or custom objects that the task did not bring, it is refused,
          so that others'' data stays. Delete those first, or add ``Namespace`` or
          ``CustomResourceDefinition`` to ``prune_kinds``. An object that another
          set or a release has taken over stays too; remove it through its new holder.'
        - 'k8s_batch_apply, helm_batch - if a CRD would lose a field that one of its
          objects uses, it is refused, so that the server erases no stored value.
          Take the field out of those first; for manifests, ``prune_kinds: [CustomResourceDefinition]``
          lets it go.'
        - k8s_batch_apply, helm_batch - if you read the values of ConfigMaps or ``env``
          in ``plan`` or ``patch``, they are now hidden, so that no credential reaches
          a log. Run with ``--diff`` to see them.
        - 'k8s_batch_apply, helm_batch, roles - if you update with ``rehearse`` unset,
          the update is now tried first, and nothing is written if one part cannot
          work, so that nothing is left half changed. To have the rest applied, set
          ``rehearse: false`` or ``continue_on_error``; for Viya, ``viya_rehearse:
          false``.'
        - 'k8s_batch_apply, helm_batch, roles - if your Pods read a Secret or ConfigMap
          through ``env``, ``envFrom`` or ``subPath``, they now restart when it changes,
          whoever changed it, so that none runs on old values. The first run only
          writes an annotation. To restart by hand as before, set ``restart_on_change:
          false``.'
        - 'k8s_batch_apply, k8s_batch_wait - if you read vaulted values from ``result``,
          they are now left out like a Secret''s data, so that they reach no log.
          Set ``reveal_secrets: true``.'
        - 'k8s_batch_apply, k8s_batch_wait, helm_batch - if someone has paused a Deployment
          that has old Pods, it is not ready, so that green means that the new version
          runs. Resume it, or declare ``paused: true``.'
        - k8s_batch_apply, k8s_batch_wait, helm_batch - if you pass an empty ``kubeconfig``,
          ``context``, ``host`` or ``namespace``, or a release's ``version``, that
          is an error, so that an unset variable cannot choose another target. Write
          ``{{ value or omit }}`` where empty means "not given". In a deletion this
          also holds for a document's empty ``namespace`` if the task gives none,
          and for a null one beside ``label_selectors`` or ``delete_all``.
        - roles - if ``NAMESPACE``, ``KUBECONFIG``, ``kube_context``, ``CLUSTER_NAME``,
          ``CONFIG``, ``TFSTATE``, ``BASE_DIR``, ``DEPLOY_DIR``, ``V4_CFG_CADENCE_VERSION``,
          a ``*_NAMESPACE`` or a ``*_CHART_VERSION`` is empty, that is an error, so
          that no default chooses another target. Remove the line, or make it null.
        - roles - if you pass a variable to a role, as in the ``vars`` of ``include_role``,
          it now wins over ``CONFIG`` and the Terraform state, so that the role acts
          where you call it to. Remove it there if the file is meant. Other sources
          that disagree on ``NAMESPACE``, ``KUBECONFIG``, ``kube_context`` or ``CLUSTER_NAME``
          are refused; remove one, or decide with an extra var.
        - verify - if the licence or a certificate has expired, it fails, so that
          a nightly job notices. Renew it, or add ``expiry`` to ``preflight_waive``.
        - viya - if a build drops a claim or a PostgreSQL cluster, a run would strip
          all of ``site-config``, or an uninstall has another site's ``CLUSTER_NAME``
          or state or meets others' claims, it is refused, so that no data is lost.
          If it is meant, add ``changes.data``, ``changes.site_config``, ``uninstall.cluster``
          or ``uninstall.claims`` to ``preflight_waive``. Start a stopped Viya before
          you deploy to it.
        - viya - if a load balancer exists though its ``V4_CFG_*_ENABLE_LOADBALANCER``
          is false, it is deleted, so that nothing stays exposed. To keep it, set
          the variable, or add ``cluster.viya_load_balancers`` to ``preflight_waive``.
        - 'viya - if you change the version, a backup now comes first, so that there
          is a way back. Set ``viya_backup_before_update: false`` to do without. A
          backup whose persistence label is not ``Completed`` fails; read its Job''s
          log.'
        - viya - if your ``viya_wait_timeout`` is tight, raise it by the time of a
          backup. It now covers that and the operator too, so that a run ends when
          you said. A Viya is ready only once its claims are bound or wait for their
          first Pod.
        - viya - if your files have a placeholder of SAS's examples, a transformer
          that matches nothing or a broken ``sitedefault.yaml``, or two sites share
          a host name, database or deploy folder, the run stops, so that green means
          that your settings hold. Correct the file, or add the finding's id to ``preflight_waive``.
      bugfixes:
        - A Job's back-off was taken to end at 360 s, and a StatefulSet's partition
          did not count from ``ordinals.start``.
        - A long list failed if its continue token expired.
        - The uninstall of the last Viya left the deployment operator's ClusterRole behind.
        - A workload that KEDA had paused was woken.
        - An Argo Rollout with ``workloadRef``, an inconclusive AnalysisRun, an unmanaged
          KafkaTopic and a ListenerSet were misjudged.
        - Any annotation of Reloader's turned restarts off, even one for another object.
        - The cause for an image volume named the container's image, and a container's
          own ``restartPolicy`` was ignored.
        - The rehearsal's quota sums missed a LimitRange's defaults, Pod-level resources,
          overhead and early sidecars, and counted a suspended Job.
        - helm_batch - ``rollback`` went to a revision that had never been ready.
        - helm_batch - a key that left a Secret's ``stringData`` stayed.
        - helm_batch - a login for Docker Hub was not used, and a chart that was rendered
          without the server saw no kinds among its capabilities.
        - helm_batch - a release that someone else had installed from a folder was
          upgraded if its chart draws a value at random.
        - helm_batch - a removal that was stuck was green when run again, and removed
          what it needed.
        - helm_batch - an object that another release had adopted was deleted with
          its former release.
        - helm_batch - the advice for a release in ``pending-rollback`` led back to
          the broken revision.
        - k8s_batch_apply - Ctrl-C left the apply set's Lease held.
        - k8s_batch_apply - ``rollback`` left new NetworkPolicies, quotas, roles and
          accounts, and said that it had removed them.
        - k8s_batch_apply - after a lost reply, ``rollback`` took a controller's annotation
          for someone's edit.
        - k8s_batch_apply - an object could not go from one version of its CRD to
          another that has a further default.
        - k8s_batch_apply - only some kinds were noticed when they were deleted during
          the wait.
        - k8s_batch_apply - the plan lacked removals where a field had to be cleared
          first, as for ``strategy.type``.
        - k8s_batch_apply, helm_batch - ``rollback`` deleted a new Secret that a Pod
          had started with.
        - k8s_batch_apply, helm_batch - a dropped ``serviceAccountName`` came back
          through the alias ``serviceAccount``.
        - preflight - ``inputs.database`` connects with TLS as ``ssl_enforcement_enabled``
          says, and the page's chart shows a planned Kubernetes version.
        - upgrade_path - of two orders, it takes the one that needs no opt-in.
        - verify - it reads the licence that is in use, and not the newest.
        - viya - a backup was started beside a running incremental one.
        - viya - checks that need the assets, such as that of the mirror, run again
          after the download.
      major_changes:
        - The collection runs on ansible-core 2.16 to 2.22.
        - The playbook ``convoy.k8s.status`` tells the state of a Viya that any tool
          has installed, with a page for each site and an overview.
        - stack - new module that deploys charts and manifests as one platform, with
          one plan, approval, pruning and rollback.
        - stack_info - new module that tells which stacks, apply sets and releases
          are deployed, and how they are doing.
        - viya - ``--check`` and ``--diff`` show the plan of the built objects under
          every method, and each build leaves ``site.yaml``.
      minor_changes:
        - A custom object that is pending is followed to its Pods and claims, also
          through other custom objects.
        - A healthy run prints no ``cause:`` line while a claim binds, a probe fails
          at first, or a finalizer does its work.
        - A run names the objects that it has created and updated.
        - A support bundle has the SASDeployment and the operator's log.
        - The plan names the data that goes with a deletion, and what stays and why.
        - The playbook ``fetch_site_config`` gets your own files back out of a live
          SASDeployment.
        - baseline - ``baseline_ingress_controller`` leaves the ingress controller
          to someone else. By default, none is installed beside another's.
        - helm_batch - ``--check`` tries every object on the server, and lists a chart's
          ``crds/``.
        - helm_batch - a misspelt key of a release is told with the nearest name,
          and a removal names the CRDs that stay.
        - helm_batch - a release that a dead run of ours has left pending is mended
          by the next.
        - helm_batch - entries that a controller adds to a shared list, such as ``imagePullSecrets``,
          stay.
        - helm_batch - new keys ``values_templates``, ``create_only`` and ``test``,
          and new options ``state`` and ``rollback_despite``.
        - helm_batch - the option ``restart_on_change``, and the choice ``fail`` for
          ``drift`` and ``baseline_drift``.
        - helm_batch - the task is red if someone rolls back, overwrites or deletes
          what it is waiting for.
        - k8s_batch_apply - ``state=absent`` with nothing but ``apply_set`` removes
          that set.
        - k8s_batch_apply, helm_batch - a live Service gets a new selector only once
          a Pod that matches it is ready.
        - k8s_batch_apply, helm_batch - the plan says which objects the server could
          not try.
        - preflight - it tries the LDAP settings of ``sitedefault.yaml``, with the
          library ``ldap3``.
        - version_compat, upgrade_path - they read the variable ``viya_cadences``.
        - viya - ``stop``, ``start``, ``backup``, ``verify``, ``status`` and ``support_bundle``
          are entry points of the role.
      release_summary: The plain task is the safe task, for manifests and charts alike.
        A stack deploys a whole platform, and the playbooks run a fleet of Viyas.
        ``docs/upgrading.md`` lists what to check.
      security_fixes:
        - Plans showed credentials in ConfigMaps, diffs showed vaulted values, and
          a play showed passwords in a container's log.
    fragments:
      - 2.0.0.yml
    modules:
      - description: Deploy charts and manifests as one platform, with one plan and
          one wait
        name: stack
        namespace: ''
      - description: Tell which stacks, apply sets and releases are deployed, and
          how they are doing
        name: stack_info
        namespace: ''
    release_date: '2027-01-01'
