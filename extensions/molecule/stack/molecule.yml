---
scenario:
  name: stack
