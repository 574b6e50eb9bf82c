---
- name: Converge
  hosts: localhost
  gather_facts: false
  vars:
    charts: ../../../demo/charts
    password: the-first-one
  tasks:
    - name: Deploy the demo's stack
      ansible.builtin.import_tasks: ../../../demo/tasks/platform.yml
