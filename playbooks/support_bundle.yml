---
- name: Support bundle
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Support bundle
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: support_bundle
        rolespec_validate: false
