---
- name: Verify
  hosts: localhost
  gather_facts: false
  tags: [always]
  vars:
    play: ansible-playbook -e CONFIG={{ CONFIG | quote }}
    old: -e NAMESPACE=old -e V4_CFG_CADENCE_VERSION=2023.03
  tasks:
    - name: Update a setting
      ansible.builtin.command: "{{ play }} convoy.k8s.deploy --tags viya,install -e V4_CFG_CAS_WORKER_COUNT=3"
      changed_when: true

    - name: Expect it in the cluster
      ansible.builtin.command: kubectl get casdeployment default --namespace viya --output jsonpath={.spec.workers}
      changed_when: false
      register: workers
      failed_when: workers.stdout != '3'

    - name: Install a release that is too old for the cluster, with the version checks waived
      ansible.builtin.command: >-
        {{ play }} convoy.k8s.deploy --tags viya,install {{ old }} -e preflight_waive=versions.server,versions.kubelets
      changed_when: true
      register: doomed
      failed_when: doomed.rc == 0 or 'supported skew window' not in doomed.stdout + doomed.stderr

    - name: Install a third without the operator, twice
      ansible.builtin.command: "{{ play }} convoy.k8s.deploy --tags viya,install -e NAMESPACE=applied -e viya_method=apply"
      loop: [changed=1, changed=0]
      changed_when: true
      register: applied
      failed_when: applied.rc != 0 or item not in applied.stdout

    - name: Verify that one
      ansible.builtin.command: "{{ play }} convoy.k8s.verify -e NAMESPACE=applied"
      changed_when: false

    - name: Uninstall all
      ansible.builtin.command: "{{ play }} convoy.k8s.deploy {{ item }}"
      loop:
        - --tags viya,uninstall -e NAMESPACE=old
        - --tags viya,uninstall -e NAMESPACE=applied
        - --tags baseline,viya,uninstall
      changed_when: true

    - name: Expect nothing to be left
      ansible.builtin.command: kubectl get namespaces --output name
      changed_when: false
      register: left
      failed_when: left.rc != 0 or left.stdout is search('/(viya|old|applied|sasoperator|ingress-nginx)$', multiline=true)
