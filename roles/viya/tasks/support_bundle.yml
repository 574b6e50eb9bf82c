---
- name: Pack what is wrong in the namespace
  convoy.k8s._viya:
    step: support_bundle
  register: support_bundle_result  # noqa: var-naming[no-role-prefix]
