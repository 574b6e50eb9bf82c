---
- name: Run the preflight
  ansible.builtin.import_role:
    name: convoy.k8s.preflight
  vars:
    preflight_components: "{{ ['baseline', 'viya'] if 'viya' in ansible_run_tags else ['baseline'] }}"
  when: baseline_state == 'present'

- name: Install or remove the components
  convoy.k8s._baseline:
    state: "{{ baseline_state }}"
  register: baseline_result
