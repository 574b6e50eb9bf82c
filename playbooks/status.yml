---
- name: Status
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Status
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: status
        rolespec_validate: false
