---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask kubectl whether the Pods are available
      ansible.builtin.command: kubectl --namespace shop get deployment web --output jsonpath={.status.availableReplicas}
      register: available
      changed_when: false
      failed_when: available.stdout != '2'

    - name: Look for anything wrong in the namespace
      convoy.k8s.k8s_batch_wait:
        namespace: shop
        wait_timeout: 0
