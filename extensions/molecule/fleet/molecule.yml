---
scenario:
  name: fleet
  test_sequence: [converge, idempotence, verify]
ansible:
  executor:
    args:
      ansible_playbook: ["--inventory=${MOLECULE_PROJECT_DIRECTORY}/demo/fleet.yml", "--tags=baseline,viya,install"]
