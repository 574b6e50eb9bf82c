---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask kubectl whether the Pods are available
      ansible.builtin.command: kubectl --namespace platform get deployments --output jsonpath={..availableReplicas}
      register: available
      changed_when: false
      failed_when: available.stdout != '1 1'

    - name: Ask helm whether each release has one revision
      ansible.builtin.command: helm list --namespace platform --output json
      register: listed
      changed_when: false
      failed_when: listed.stdout | from_json | map(attribute='revision') != ['1', '1']

    - name: Look for anything wrong
      convoy.k8s.stack_info:
        name: platform
        namespace: platform
        fail_on: [unready, drift, stale, unchecked]
