---
# Shared by all scenarios. They run inside `python -m lab`, which provides the cluster.
prerun: false
ansible:
  cfg:
    defaults:
      internal_poll_interval: 0.01  # the default, 1,000 looks a second, takes a tenth of a core
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
scenario:
  test_sequence: [converge, idempotence, verify, cleanup]
