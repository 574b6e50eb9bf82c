---
- name: A preflight refuses a doomed install, and says what would work
  hosts: localhost
  gather_facts: false
  vars:
    preflight_components: [baseline]
    V4_CFG_INGRESS_TYPE: ingress  # noqa: var-naming[pattern]
  tasks:
    - name: Try a release that is too old for this cluster
      block:
        - name: Check lts 2022.09
          ansible.builtin.include_role:
            name: convoy.k8s.preflight
          vars:
            V4_CFG_CADENCE_VERSION: "2022.09"  # noqa: var-naming
      rescue:
        - name: Check the newest release that fits instead
          ansible.builtin.include_role:
            name: convoy.k8s.preflight
          vars:
            V4_CFG_CADENCE_VERSION: "{{ query('convoy.k8s.version_compat', kubernetes=preflight_result.kubernetes) | first }}"  # noqa: var-naming
