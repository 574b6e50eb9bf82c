---
argument_specs:
  main:
    short_description: Stop a doomed baseline or Viya install in seconds
    description:
      - Checks this host, the endpoint, the versions, the cluster and the inputs, and changes nothing.
      - It reads viya4-deployment's variables, with C(CONFIG) and C(TFSTATE), and C(preflight_waive),
        C(preflight_skip), C(preflight_probes) and C(preflight_report_dir). All are listed in C(docs/variables.md).
      - The findings are registered as C(preflight_result.findings).
    options:
      preflight_components:
        description: Which of V(baseline) and V(viya) will run. By default those that the tags name, or else both.
        type: list
        elements: str
        default: []
