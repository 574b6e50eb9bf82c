---
- name: Wait until Viya is ready, or say why it is not
  convoy.k8s._viya:
    step: verify
  register: viya_result
