---
namespace: convoy
name: k8s
version: 2.0.0
readme: README.md
authors:
  - The convoy.k8s maintainers
description: Apply whole Kubernetes definitions, wait for them together, and say why when they fail.
license:
  - GPL-3.0-or-later
tags:
  - cloud
  - infrastructure
  - kubernetes
repository: ""  # not published yet
dependencies: {}
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - ansible.cfg
  - changelogs/config.yaml
  - changelogs/fragments
  - collections
  - demo
  - extensions
  - pyproject.toml
  - requirements-*
  - tests
