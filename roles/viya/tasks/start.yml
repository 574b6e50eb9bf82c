---
- name: Start Viya, and wait until it is ready
  convoy.k8s._viya:
    step: start
  register: viya_result
