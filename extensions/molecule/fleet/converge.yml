---
- name: Converge
  ansible.builtin.import_playbook: convoy.k8s.deploy
