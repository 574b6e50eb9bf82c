---
galaxy_info:
  author: The convoy.k8s maintainers
  description: Stops a doomed baseline or Viya install in seconds, and changes nothing.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  standalone: false
allow_duplicates: true
