---
- name: Green means running, red says why, and a second run touches nothing
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply a definition in the worst order
      convoy.k8s.k8s_batch_apply:
        src: manifests/
      register: first

    - name: Apply it again
      convoy.k8s.k8s_batch_apply:
        src: manifests/
      register: second
      failed_when: second is changed or second is failed

    - name: Show both results
      ansible.builtin.debug:
        msg:
          - "First run:  {{ first.msg }}"
          - "Second run: {{ second.msg }}"

    - name: Roll out version 1 once its migration has completed
      convoy.k8s.k8s_batch_apply:
        template: orders.yaml.j2
        recreate_kinds: [Job]
      vars: {version: 1, exit_code: 0}

    - name: Try version 2, whose migration is meant to fail
      convoy.k8s.k8s_batch_apply:
        template: orders.yaml.j2
        recreate_kinds: [Job]
      vars: {version: 2, exit_code: 3}
      ignore_errors: true  # noqa: ignore-errors

    - name: See that version 1 still runs
      ansible.builtin.command: kubectl get deployment orders --namespace shop --output jsonpath={.metadata.generation}
      changed_when: false
      register: generation
      failed_when: generation.stdout != '1'

    - name: Apply something that is meant to fail, as its claim can get no volume
      convoy.k8s.k8s_batch_apply:
        src: broken.yaml
        wait_timeout: 3
      ignore_errors: true  # noqa: ignore-errors

    - name: Remove it all
      convoy.k8s.k8s_batch_apply:
        src: [manifests/, broken.yaml]
        state: absent
