---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars_files: [vars/main.yml]
  tasks:
    - name: Change one value
      ansible.builtin.include_role:
        name: convoy.k8s.baseline
      vars:
        colour: blue

    - name: Expect a new revision of that release alone
      ansible.builtin.command: helm list --all-namespaces --output json
      changed_when: false
      register: listed
      failed_when: >-
        listed.stdout | from_json | items2dict('name', 'revision')
        != {'contour': '1', 'cert-manager': '1', 'csi-driver-nfs-sas': '1', 'extra': '2'}

    - name: Uninstall
      ansible.builtin.include_role:
        name: convoy.k8s.baseline
      vars:
        baseline_state: absent

    - name: Expect no release and no class
      ansible.builtin.command: kubectl get secrets,storageclasses --all-namespaces --output name
      changed_when: false
      register: left
      failed_when: left.rc != 0 or left.stdout is search('helm.release|/sas$|/pg-storage', multiline=true)
