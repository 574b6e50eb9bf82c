---
scenario:
  name: viya
  test_sequence: [converge, idempotence, verify]
ansible:
  executor:
    args:
      ansible_playbook: ["--extra-vars=CONFIG=${MOLECULE_PROJECT_DIRECTORY}/demo/viya.yaml", "--tags=baseline,viya,install"]
