---
- name: Get site-config back
  hosts: "{{ lookup('convoy.k8s._sites') }}"
  connection: local
  gather_facts: false
  tasks:
    - name: Write the SASDeployment's copy of your own files into the deploy folder
      convoy.k8s._viya:
        step: fetch_site_config
      register: viya_result
