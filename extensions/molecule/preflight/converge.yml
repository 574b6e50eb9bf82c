---
- name: Converge
  hosts: localhost
  gather_facts: false
  roles:
    - role: convoy.k8s.preflight
      preflight_components: [baseline]
