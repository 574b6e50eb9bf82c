---
major_changes:
  - stack - new module that deploys charts and manifests as one platform, with one plan, approval, pruning and rollback.
  - stack_info - new module that tells which stacks, apply sets and releases are deployed, and how they are doing.
breaking_changes:
  - >-
    helm_batch - a file in ``values_files`` whose name ends in ``.j2``, ``.jinja`` or ``.jinja2`` is refused, since its
    braces were deployed as they stood. Move it to ``values_templates``, or rename it if it is no template.
  - >-
    baseline - the role is the stack ``baseline``, and keeps a record and a Lease in ``kube-system``. All releases are
    rehearsed before the first is written. Let the role's user write ConfigMaps and Leases there.
minor_changes:
  - helm_batch - new keys ``values_templates``, ``create_only`` and ``test``, and new options ``state`` and ``rollback_despite``.
  - helm_batch - a misspelt key of a release is told with the nearest name, and a removal names the CRDs that stay.
  - k8s_batch_apply - ``state=absent`` with nothing but ``apply_set`` removes that set.
  - k8s_batch_apply, helm_batch - the plan says which objects the server could not try.
