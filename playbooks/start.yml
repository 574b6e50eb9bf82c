---
- name: Start
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Start
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: start
        rolespec_validate: false
