---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask for a Viya of which nothing is known
      block:
        - name: Run the preflight
          ansible.builtin.include_role:
            name: convoy.k8s.preflight
      rescue:
        - name: Note which checks failed
          ansible.builtin.set_fact:
            refused: "{{ preflight_result.findings | selectattr('level', 'eq', 'fail') | map(attribute='id') }}"

    - name: Expect all failures at once
      ansible.builtin.assert:
        that: "['settings.NAMESPACE', 'versions.cadence', 'inputs.order'] is subset(refused)"
