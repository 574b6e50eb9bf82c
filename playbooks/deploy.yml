---
- name: Deploy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the tags
      convoy.k8s._deploy_tags:
      register: deploy_tags
      tags: [always]

    - name: Install or remove the baseline
      ansible.builtin.import_role:
        name: convoy.k8s.baseline
      vars:
        baseline_state: "{{ deploy_tags.state }}"
      when: "'baseline' in deploy_tags.components"
      tags: [always, baseline, install, uninstall]
