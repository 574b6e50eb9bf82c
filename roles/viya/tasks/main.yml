---
# viya_state is not among the role's defaults: ansible-core 2.16 would make those variables of the whole play.
- name: Preflight
  ansible.builtin.import_tasks: preflight.yml
  when: viya_state | default('present') == 'present' and not _viya_checked | default(false)
  tags: [viya_preflight]

- name: Install
  when: viya_state | default('present') == 'present'
  block:
    - name: Order
      ansible.builtin.import_tasks: order.yml
      tags: [viya_order]
    - name: Build
      ansible.builtin.import_tasks: build.yml
      tags: [viya_build]
    - name: Shares
      ansible.builtin.import_tasks: shares.yml
      tags: [viya_shares]
    - name: Operator
      ansible.builtin.import_tasks: operator.yml
      tags: [viya_operator]
    - name: Deploy
      ansible.builtin.import_tasks: deploy.yml
      tags: [viya_deploy]
    - name: Wait
      ansible.builtin.import_tasks: wait.yml
      tags: [viya_wait]
  always:
    - name: Sum up the steps as viya_result
      ansible.builtin.set_fact:
        viya_result: "{{ _viya_steps | convoy.k8s._sum_up }}"
      vars:
        _viya_steps:
          - "{{ viya_order_result | default({}) }}"
          - "{{ viya_build_result | default({}) }}"
          - "{{ viya_shares_result | default({}) }}"
          - "{{ viya_operator_result | default({}) }}"
          - "{{ viya_deploy_result | default({}) }}"
          - "{{ viya_wait_result | default({}) }}"

- name: Remove
  ansible.builtin.import_tasks: remove.yml
  when: viya_state | default('present') == 'absent'
