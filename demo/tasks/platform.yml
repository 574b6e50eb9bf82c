---
- name: Deploy the platform
  convoy.k8s.stack:
    name: platform
    namespace: platform
    prune: true
    expect_plan: "{{ approved | default(omit) }}"
    parts:
      - name: base
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: platform}}
          - {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {PASSWORD: "{{ password }}"}}
      - {name: api, chart: "{{ charts }}/api", needs: [base]}
      - {name: reports, chart: "{{ charts }}/api", needs: [api]}
  register: platform
