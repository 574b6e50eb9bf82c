---
- name: Back up
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Back up
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: backup
        rolespec_validate: false
