---
title: convoy.k8s
changes_file: changelog.yaml
changes_format: combined
changelog_filename_template: ../CHANGELOG.rst
changelog_nice_yaml: true
keep_fragments: false
notesdir: fragments
output_formats: [md]
sanitize_changelog: true
use_fqcn: true
