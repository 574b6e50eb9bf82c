---
- name: Preflight
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  roles:
    - role: convoy.k8s.preflight
      tags: [always]
