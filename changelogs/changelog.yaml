---
ancestor: null
releases:
  0.1.0:
    release_date: "2026-12-25"
    changes:
      release_summary: The first release.
    modules:
      - name: k8s_batch_apply
        description: Apply every document of a definition, then wait for all of them together.
        namespace: ""
      - name: k8s_batch_wait
        description: Wait for objects that someone else applied, and say why they are not ready.
        namespace: ""
