---
scenario:
  name: viya
  test_sequence: [converge, idempotence, verify]
ansible:
  executor:
    args:
      ansible_playbook: ["--extra-vars=CONFIG=${MOLECULE_SCENARIO_DIRECTORY}/vars/main.yml", "--tags=baseline,viya,install"]
