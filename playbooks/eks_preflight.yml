---
- name: Could EKS nodes join in this network?
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Check the network
      convoy.k8s._eks_preflight:
      register: eks_preflight_result

    - name: Stop at a failure that is not waived
      ansible.builtin.fail:
        msg: "{{ eks_preflight_result.msg }}"
      when: not eks_preflight_result.passed
