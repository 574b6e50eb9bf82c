---
- name: Preflight
  hosts: localhost
  gather_facts: false
  roles:
    - role: convoy.k8s.preflight
      tags: [always]
