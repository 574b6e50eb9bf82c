---
# The tags are read as settings, since Ansible alone would run a task that has any one of them.
- name: Deploy
  hosts: localhost
  gather_facts: false
  tags: [always]
  tasks:
    - name: Read the tags
      convoy.k8s._deploy_tags:
      register: deploy_tags

    - name: Remove Viya, before the baseline that it needs
      ansible.builtin.include_role:
        name: convoy.k8s.viya
      vars:
        viya_state: absent
      when: "'viya' in deploy_tags.components and deploy_tags.state == 'absent'"

    - name: Install or remove the baseline
      ansible.builtin.include_role:
        name: convoy.k8s.baseline
      vars:
        baseline_state: "{{ deploy_tags.state }}"
      when: "'baseline' in deploy_tags.components"

    - name: Install Viya
      ansible.builtin.include_role:
        name: convoy.k8s.viya
      vars:
        viya_state: present
        _viya_checked: "{{ 'baseline' in deploy_tags.components }}"  # the baseline's preflight covers both
      when: "'viya' in deploy_tags.components and deploy_tags.state == 'present'"
