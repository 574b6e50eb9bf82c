---
- name: Take a backup, and judge it by SAS's status
  convoy.k8s._viya:
    step: backup
  register: viya_result
