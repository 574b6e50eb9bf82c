---
- name: Stop Viya, and wait until it is down
  convoy.k8s._viya:
    step: stop
  register: viya_result
