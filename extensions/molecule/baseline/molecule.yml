---
scenario:
  name: baseline
  test_sequence: [converge, idempotence, verify]
