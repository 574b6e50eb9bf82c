---
scenario:
  name: preflight
  test_sequence: [converge, idempotence, verify]
