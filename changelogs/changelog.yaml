---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: >-
        The first release. The playbooks are ``deploy``, ``preflight``, ``verify`` and ``eks_preflight``.
        The options, return keys, variables, tags, finding ids and labels of this release keep working in every later one.
    modules:
      - name: k8s_batch_apply
        description: Apply every document of a definition, then wait for all of them together.
        namespace: ""
      - name: k8s_batch_wait
        description: Wait for objects that someone else applied, and say why they are not ready.
        namespace: ""
      - name: helm_batch
        description: Install Helm releases side by side, then wait for all of them together.
        namespace: ""
      - name: eks_network_info
        description: Findings on whether EKS nodes could join in a given VPC.
        namespace: ""
    plugins:
      lookup:
        - name: version_compat
          description: Which Kubernetes versions a SAS Viya release supports, and back.
          namespace: null
        - name: upgrade_path
          description: The order of Viya updates and Kubernetes upgrades that stays supported.
          namespace: null
    objects:
      role:
        - name: baseline
          description: Install the components that Viya needs of a cluster.
          namespace: null
        - name: preflight
          description: Stop a doomed baseline or Viya install in seconds.
          namespace: null
        - name: viya
          description: Install or update SAS Viya, and wait until it is ready.
          namespace: null
