---
galaxy_info:
  author: The convoy.k8s maintainers
  description: Installs the ingress, storage and other components that Viya needs of a cluster.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  standalone: false
allow_duplicates: true
