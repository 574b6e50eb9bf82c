---
- name: The chores of two sites
  hosts: localhost
  gather_facts: false
  tags: [always]
  environment: {ANSIBLE_NOCOLOR: "1", ANSIBLE_FORCE_COLOR: "0"}
  vars:
    play: ansible-playbook --inventory {{ (lookup('env', 'MOLECULE_PROJECT_DIRECTORY') ~ '/demo/fleet.yml') | quote }}
    reports: "{{ lookup('env', 'STAGE_FOLDER') }}/reports"
  tasks:
    - name: Back up one, and stop the other
      ansible.builtin.command: "{{ play }} {{ item }}"
      loop: [convoy.k8s.backup --limit prod, convoy.k8s.stop --limit dev]
      changed_when: true

    - name: Expect each Job in its own namespace alone
      ansible.builtin.command: kubectl get jobs --all-namespaces --no-headers
      changed_when: false
      register: jobs
      failed_when: >-
        jobs.stdout | regex_findall('(?m)^(\\w+) +sas-(scheduled|stop)') | map('join', ' ') | sort
        != ['dev stop', 'prod scheduled']

    - name: Expect the status to fail for the stopped one, and to name each site
      ansible.builtin.command: "{{ play }} convoy.k8s.status -e status_fail_on=readiness"
      changed_when: false
      register: status
      failed_when: >-
        status.stdout is not search('dev +: .*failed=1') or status.stdout is not search('prod +: .*failed=0')
        or status.stdout is not search('\\[prod\\] PASS +\\[backups\\] The last good backup')

    - name: Expect a page for each, and one overview
      ansible.builtin.assert:
        that:
          - lookup('file', reports ~ '/status.html') is search('(?s)>dev<.*stopped.*>prod<.*ready')
          - "'Preflight of dev' in lookup('file', reports ~ '/preflight-dev.html')"
          - (lookup('file', reports ~ '/status-prod.json') | from_json).namespace == 'prod'

    - name: Uninstall both, and then the baseline
      ansible.builtin.command: "{{ play }} convoy.k8s.deploy {{ item }}"
      loop:
        - --tags viya,uninstall --limit dev
        - --tags baseline,viya,uninstall --limit prod
      changed_when: true
