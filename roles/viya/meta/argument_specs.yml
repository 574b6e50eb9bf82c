---
argument_specs:
  main:
    short_description: Install or update SAS Viya, and wait until it is ready
    description:
      - It reads viya4-deployment's variables, and C(viya_method) and C(viya_wait_timeout).
        All are listed in C(docs/variables.md).
    options:
      viya_state:
        description: With V(absent), Viya and its namespace are deleted, and with them its claims.
        type: str
        default: present
        choices: [present, absent]
