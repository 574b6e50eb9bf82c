---
- name: Charts and manifests as one stack
  hosts: localhost
  gather_facts: false
  vars:
    charts: charts
    password: the-first-one
  tasks:
    - name: Review the plan for an empty cluster
      ansible.builtin.import_tasks: tasks/platform.yml
      check_mode: true

    - name: Approve that plan
      ansible.builtin.set_fact:
        digest: "{{ platform.plan_digest }}"

    - name: Deploy just that
      ansible.builtin.import_tasks: tasks/platform.yml
      vars: {approved: "{{ digest }}"}

    - name: Rotate the password, which restarts its readers in the other parts
      ansible.builtin.import_tasks: tasks/platform.yml
      vars: {password: the-second-one}

    - name: Ask the cluster what is deployed
      convoy.k8s.stack_info:
        namespace: platform
        fail_on: [unready, drift, stale]
      register: deployed

    - name: Show that
      ansible.builtin.debug:
        msg: "{{ [deployed.msg, deployed.stacks[0].parts | items2dict('name', 'status')] }}"

    - name: Remove the stack by its name
      convoy.k8s.stack:
        name: platform
        namespace: platform
        state: absent
