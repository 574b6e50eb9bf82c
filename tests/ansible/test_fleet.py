"""The shipped playbooks with an inventory."""

import json

from support.viya_order import save_order

DATABASE = {
    "default": {"internal": False, "fqdn": "localhost", "server_port": 1, "admin": "me", "password": "{{ canary"}
}


def test_sites_that_share_what_they_cannot_are_refused_whatever_the_limit(playbooks, tmp_path):
    shared = {
        **save_order(tmp_path / "order"),
        "CONFIG": "{{ inventory_hostname }}.yaml",
        "NAMESPACE": "{{ inventory_hostname }}",
        "DEPLOY": False,
        "BASE_DIR": str(tmp_path),
        "preflight_report_dir": str(tmp_path),
        "preflight_components": ["viya"],
        "preflight_skip": ["inputs.fqdn", "inputs.kustomization", "inputs.targets"],
    }
    for name, host, servers in (
        ("a", "one", DATABASE),
        ("b", "two", DATABASE),
        ("c", "ONE", {"default": {"internal": True}}),
    ):
        playbooks.write(
            f"{name}.yaml", {"V4_CFG_INGRESS_FQDN": f"{host}.example.com", "V4_CFG_POSTGRES_SERVERS": servers}
        )
    hosts = {name: {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": 1} for name in "abcd"}
    inventory = playbooks.write(
        "inventory.json", {"viya": {"hosts": hosts, "vars": shared}, "web": {"hosts": {"w": {}}}}
    )

    output = playbooks.command("ansible-playbook", "-i", inventory, "convoy.k8s.preflight", "--limit", "a,b").error()

    def told(site):
        findings = json.loads((tmp_path / f"preflight-{site}.json").read_text())["findings"]
        return [(one["level"], one["message"]) for one in findings if one["id"] == "inputs.other_sites"]

    (_, database), (_, host), unread = told("a")
    assert "The site b has the database SharedServices on localhost:1 too" in database
    assert "The site c has the host name one.example.com too" in host
    assert (unread[0], "site d" in unread[1], [level for level, _ in told("b")]) == (
        "unknown",
        True,
        ["fail", "unknown"],
    )
    assert ("[a] FAIL" in output, "[b] FAIL" in output, "canary" in output) == (True, True, False)

    nowhere = playbooks.command("ansible-playbook", "-i", inventory, "convoy.k8s.backup", "--limit", "w").error()
    assert "--limit w leaves no host of the group viya" in nowhere


def test_a_copy_that_keeps_the_namespace_is_refused(playbooks, tmp_path):
    shared = {"NAMESPACE": "viya", "DEPLOY": False, "BASE_DIR": str(tmp_path), "preflight_skip": ["inputs.fqdn"]}
    hosts = {name: {"V4_CFG_INGRESS_FQDN": f"{name}.example.com"} for name in ("dev", "copy")}
    inventory = playbooks.write("inventory.json", {"viya": {"hosts": hosts, "vars": shared}})
    output = playbooks.command(
        "ansible-playbook", "-i", inventory, "convoy.k8s.preflight", "--tags=viya", "--limit=copy"
    ).error()
    assert "The site dev is in the namespace viya of this cluster too" in output
