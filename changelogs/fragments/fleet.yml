---
major_changes:
  - The playbook ``convoy.k8s.status`` tells the state of a Viya that any tool has installed, with a page for each site and an overview.
  - viya - ``--check`` and ``--diff`` show the plan of the built objects under every method, and each build leaves ``site.yaml``.
minor_changes:
  - viya - ``stop``, ``start``, ``backup``, ``verify``, ``status`` and ``support_bundle`` are entry points of the role.
  - preflight - it tries the LDAP settings of ``sitedefault.yaml``, with the library ``ldap3``.
  - baseline - ``baseline_ingress_controller`` leaves the ingress controller to someone else. By default, none is installed beside another's.
  - version_compat, upgrade_path - they read the variable ``viya_cadences``.
  - A support bundle has the SASDeployment and the operator's log.
breaking_changes:
  - >-
    With an inventory that has a group ``viya``, the shipped playbooks run for each of its hosts, and no longer once for
    ``localhost``; so one command serves a fleet. The preflight's reports for those hosts are named ``preflight-HOST``.
    To run once as before, add ``--limit localhost``.
  - >-
    viya - a placeholder of SAS's examples, a transformer file that matches nothing, a ``sitedefault.yaml`` that is not YAML
    or whose LDAP login fails before a first install, and two sites with one host name, database or deploy folder now stop
    the run, where it was green without doing what was meant. Correct the file, or add the finding's id to ``preflight_waive``.
  - >-
    viya - ``viya_wait_timeout`` now also covers the operator and the backup before an update, and a Viya is ready only
    once its claims are bound or wait for their first Pod. If your timeout is tight, raise it by the time of a backup.
bugfixes:
  - viya - checks that need the assets, such as that of the mirror, run again after the download.
  - preflight - ``inputs.database`` connects with TLS as ``ssl_enforcement_enabled`` says, and the page's chart shows a planned Kubernetes version.
  - verify - it reads the licence that is in use, and not the newest.
  - upgrade_path - of two orders, it takes the one that needs no opt-in.
