---
- name: Clean up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the demo's definition
      convoy.k8s.k8s_batch_apply:
        src: ../../../demo/manifests
        state: absent
