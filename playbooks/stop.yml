---
- name: Stop
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Stop
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: stop
        rolespec_validate: false
