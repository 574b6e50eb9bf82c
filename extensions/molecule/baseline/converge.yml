---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  roles:
    - convoy.k8s.baseline
