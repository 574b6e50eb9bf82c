---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - metadata:
        extend_group:
          - kubernetes.core.k8s
    - k8s_batch_apply
    - k8s_batch_wait
    - helm_batch
    - stack
    - stack_info
