---
- name: Read the state of Viya
  convoy.k8s._viya:
    step: status
  register: status_result  # noqa: var-naming[no-role-prefix]

- name: Stop at a finding that status_fail_on names
  ansible.builtin.fail:
    msg: "{{ status_result.msg }}"
  when: not status_result.passed
