---
- name: Clean up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the stack
      convoy.k8s.stack:
        name: platform
        namespace: platform
        state: absent
