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
        - helm_batch - a release with an object that has failed for good is red at
          once, without waiting for its other objects.
        - helm_batch - a release that another ``needs`` no longer counts as ready
          between two crashes of a container without a probe.
        - helm_batch - a release with ``repo`` no longer fails with "no cached repo
          found" once ``helm repo add`` has been run.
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
        - helm_batch - the login and TLS settings that ``helm repo add`` stored for
          a repository's URL are used.
        - helm_batch - the API server's warnings, as of a field that it has dropped,
          are no longer swallowed.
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
        object whose status says that it is broken, a workload that is rolled back or
        scaled to 0 during the wait, a wait in a namespace that is Terminating, a Viya
        whose CAS is not ready, and an ingress that is more open than its variables say.'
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
