---
- name: Run the preflight
  ansible.builtin.import_role:
    name: convoy.k8s.preflight
  vars:
    preflight_components: [viya]
  when: viya_state == 'present' and not _viya_checked | default(false)

- name: Install or remove Viya
  convoy.k8s._viya:
    state: "{{ viya_state }}"
  register: viya_result
