---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the demo's definition
      convoy.k8s.k8s_batch_apply:
        src: ../../../demo/manifests
        namespace: shop
        apply_set: shop
        prune: true
