---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars_files: [vars.yml]
  roles:
    - convoy.k8s.baseline
