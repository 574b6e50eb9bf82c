---
# Shared by all scenarios. They run inside `python -m lab`, which provides the cluster.
prerun: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
scenario:
  test_sequence: [converge, idempotence, verify, cleanup]
