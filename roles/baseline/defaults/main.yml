---
baseline_state: present
