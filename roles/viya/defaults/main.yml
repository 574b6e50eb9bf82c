---
viya_state: present
