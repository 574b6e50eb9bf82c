---
- name: End the move to Contour
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Remove ingress-nginx, once nothing needs it
      convoy.k8s._baseline:
        step: remove_ingress_nginx
      register: baseline_result
