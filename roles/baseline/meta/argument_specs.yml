---
argument_specs:
  main:
    short_description: Install the components that Viya needs of a cluster
    description:
      - The ingress controller, cert-manager, storage drivers and classes, and on AWS the autoscaler and metrics-server.
      - It reads viya4-deployment's variables, and C(baseline_mirror), C(baseline_extra_releases),
        C(baseline_wait_timeout) and C(baseline_wait_rules). All are listed in C(docs/variables.md).
    options:
      baseline_state:
        description: With V(absent), what this role or viya4-deployment installed is removed, unless a Viya needs it.
        type: str
        default: present
        choices: [present, absent]
