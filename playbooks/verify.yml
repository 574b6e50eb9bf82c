---
- name: Verify
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        tasks_from: verify
        rolespec_validate: false
