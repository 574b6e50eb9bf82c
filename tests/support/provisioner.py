"""A stand-in for the storage driver behind Viya's claims: each gets a volume, whatever class it names."""

from . import objects as o

NEVER = "stand.in/never-bound"  # a label


def reconcile(api):
    pending = api.get(f"/api/v1/persistentvolumeclaims?labelSelector=sas.com/deployment=sas-viya,!{NEVER}")["items"]
    for claim in (claim for claim in pending if not claim["spec"].get("volumeName")):
        meta, spec = claim["metadata"], claim["spec"]
        volume = {
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
            "storageClassName": spec.get("storageClassName"),
            "claimRef": {key: meta[key] for key in ("namespace", "name", "uid")},
            "hostPath": {"path": f"/tmp/{meta['uid']}"},
        }
        if not api.get(f"/api/v1/persistentvolumes/pvc-{meta['uid']}"):
            api.call(
                "POST", "/api/v1/persistentvolumes", o.obj("v1", "PersistentVolume", f"pvc-{meta['uid']}", spec=volume)
            )
        # Otherwise the controller looks at the claim again only after 15 s.
        path = f"/api/v1/namespaces/{meta['namespace']}/persistentvolumeclaims/{meta['name']}"
        api.patch(path, {"spec": {"volumeName": f"pvc-{meta['uid']}"}})
