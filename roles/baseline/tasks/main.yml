---
# baseline_state is not among the role's defaults: ansible-core 2.16 would make those variables of the whole play.
- name: Preflight
  ansible.builtin.import_tasks: preflight.yml
  when: baseline_state | default('present') == 'present'
  tags: [baseline_preflight]

- name: Install
  when: baseline_state | default('present') == 'present'
  block:
    - name: Classes
      ansible.builtin.import_tasks: classes.yml
      tags: [baseline_classes]
    - name: Releases
      ansible.builtin.import_tasks: releases.yml
      tags: [baseline_releases]
  always:
    - name: Sum up the steps as baseline_result
      ansible.builtin.set_fact:
        baseline_result: "{{ _baseline_steps | convoy.k8s._sum_up }}"
      vars:
        _baseline_steps:
          - "{{ baseline_classes_result | default({}) }}"
          - "{{ baseline_releases_result | default({}) }}"

- name: Remove
  ansible.builtin.import_tasks: remove.yml
  when: baseline_state | default('present') == 'absent'
