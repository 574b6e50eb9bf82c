---
galaxy_info:
  author: The convoy.k8s maintainers
  description: Installs, updates and removes SAS Viya, and waits until it is ready.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  standalone: false
allow_duplicates: true
