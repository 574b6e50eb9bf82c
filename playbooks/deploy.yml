---
# Ansible runs a task that has any one of the given tags. So the tags here choose the role or the step, and install or
# uninstall becomes its state. Nothing depends on what an earlier task has registered, since --start-at-task skips that.
- name: Deploy
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  vars:
    _convoy_deploy: true
    _convoy_state: "{{ 'absent' if 'uninstall' in ansible_run_tags else 'present' }}"
  tasks:
    - name: Check the tags
      convoy.k8s._deploy_tags:
      register: deploy_tags
      tags: [always, install, uninstall, contour, nginx]

    - name: Install the baseline
      ansible.builtin.import_role:
        name: convoy.k8s.baseline
        rolespec_validate: false
      vars:
        baseline_state: present
      when: _convoy_state == 'present'
      tags: [baseline]

    - name: Install or remove Viya
      ansible.builtin.import_role:
        name: convoy.k8s.viya
        rolespec_validate: false
      vars:
        viya_state: "{{ _convoy_state }}"
        # The baseline's preflight covers both.
        _viya_checked: >-
          {{ ['baseline', 'viya'] is subset(ansible_run_tags)
             and not ['baseline', 'baseline_preflight'] | intersect(ansible_skip_tags) }}
      tags: [viya]

    - name: Remove the baseline, after the Viya that needs it
      ansible.builtin.import_role:
        name: convoy.k8s.baseline
        tasks_from: remove
        rolespec_validate: false
      vars:
        baseline_state: absent
      when: _convoy_state == 'absent'
      tags: [baseline]
