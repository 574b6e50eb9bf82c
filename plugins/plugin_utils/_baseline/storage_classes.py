"""The StorageClasses of the baseline. Some are made by a chart from its values, and the others by us."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...module_utils._base.findings import Finding, warning
from ...module_utils._base.objects import Object, dig, merge
from .._settings.model import Settings
from .charts import EBS, NFS

DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_BETA_DEFAULT_CLASS = "storageclass.beta.kubernetes.io/is-default-class"  # Kubernetes still honours it
SHARED_CLASS = "sas"
NFS_DRIVER, EBS_DRIVER = "nfs.csi.k8s.io", "ebs.csi.aws.com"
_COMMON = ["noatime", "nodiratime", "rsize=262144", "wsize=262144"]
_EFS = ["noresvport", "rsize=1048576", "wsize=1048576", "soft", "timeo=600", "retrans=2", "_netdev"]
_USERS = ("RABBITMQ", "CRUNCHY")


def is_default(storage_class: Object) -> bool:
    annotations = dig(storage_class, "metadata", "annotations")
    return "true" in (dig(annotations, DEFAULT_CLASS), dig(annotations, _BETA_DEFAULT_CLASS))


class _Share(NamedTuple):
    export: str  # where the NFS driver makes its volumes
    joint: str  # what joins the parts of a volume's name
    mount_options: list[str]


def _share(settings: Settings) -> _Share:
    provider, backend, path = settings.PROVIDER, settings.STORAGE_TYPE_BACKEND, settings.V4_CFG_RWX_FILESTORE_PATH
    below = f"{path.rstrip('/')}/pvs"
    if provider == "gcp" and path == "/volumes":
        return _Share(below, "/", ["nfsvers=4.1", *_COMMON])
    if provider == "gcp" and "-export" in path:
        return _Share(path, "/", ["nfsvers=4.1", *_COMMON])
    options = ["vers=4.1", *_COMMON]
    if backend == "ontap":
        return _Share("/ontap", "-", options)
    if backend == "netapp" and settings.NETAPP_VOLUME_PATH:
        return _Share(path, "-", options)
    if provider == "aws" and backend == "efs":
        return _Share("/pvs", "-", _EFS)
    # The NFS servers that viya4-iac builds on /export make it the root of NFS 4. Any other export is taken as it is.
    if path == "/export" and provider != "azure":
        return _Share("/pvs", "-", options)
    return _Share(below, "-", options)


def share_doubts(settings: Settings) -> list[Finding]:
    """For a class that is still to be made."""
    share, path = _share(settings).export, settings.V4_CFG_RWX_FILESTORE_PATH
    if settings.PROVIDER == "azure" or path == "/volumes" or share in ("/pvs", "/ontap", path):
        return []
    return [
        warning(
            f"The StorageClass {SHARED_CLASS} gets the share {share}, where viya4-deployment would give it /pvs.",
            f"If {path} is the root of NFS 4 on that server, set storageClass.parameters.share to /pvs in "
            "CSI_DRIVER_NFS_CONFIG. A class cannot be changed later.",
        )
    ]


def stem_of(name: object, settings: Settings) -> str:
    """The start of the names of a class's variables, if it has any."""
    prefix = "EBS_CSI" if settings.PROVIDER == "aws" else settings.PROVIDER.upper()
    stems = (*(f"{prefix}_{user}_STORAGE_CLASS" for user in _USERS), "EBS_GP3_DEFAULT_STORAGE_CLASS")
    return next((stem for stem in stems if name and settings.disk(stem).name == name), "")


def shared_class_values(settings: Settings) -> Object:
    share, joint, options = _share(settings)
    parameters = {
        "server": settings.V4_CFG_RWX_FILESTORE_ENDPOINT,
        "share": share,
        "subDir": joint.join(("${pvc.metadata.namespace}", "${pvc.metadata.name}", "${pv.metadata.name}")),
        "mountPermissions": "0777",
    }
    binding = {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}
    return {"create": True, "name": SHARED_CLASS, **binding, "parameters": parameters, "mountOptions": options}


def _disk(reclaim_policy: str = "Delete", **parameters: Any) -> Object:
    return {
        "parameters": {key: str(value) for key, value in parameters.items()},
        "reclaimPolicy": reclaim_policy,
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowVolumeExpansion": True,
    }


def ebs_class_values(settings: Settings) -> list[Object]:
    classes = []
    for user in _USERS:
        disk = settings.disk(f"EBS_CSI_{user}_STORAGE_CLASS")
        speed = {"iopsPerGB": disk.iopspergb} if disk.iopspergb else {"iops": disk.iops}
        if disk.iopspergb or disk.volume_type == "gp3":
            speed["throughput"] = disk.throughput
        classes.append({"name": disk.name, **_disk(disk.reclaim_policy, type=disk.volume_type, fstype="ext4", **speed)})
    return classes


def _manifest(name: str, provisioner: str, fields: Object, override: Object) -> Object:
    head = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}}
    merged: Object = merge({**head, "provisioner": provisioner, **fields}, override)
    return {**merged, "parameters": {key: str(value) for key, value in merged["parameters"].items()}}


def own_classes(s: Settings) -> list[Object]:
    """Those that no chart makes."""
    provider = s.PROVIDER
    classes = []
    if not s.V4_CFG_MANAGE_STORAGE:
        return []
    for user in _USERS:
        disk = s.disk(f"{provider.upper()}_{user}_STORAGE_CLASS")
        if provider == "azure" and disk.create:
            speed = {"DiskIOPSReadWrite": disk.diskiops, "DiskMBpsReadWrite": disk.throughput}
            fields = _disk(disk.reclaim_policy, skuname=disk.sku_name, fstype="ext4", **speed)
            classes.append(_manifest(disk.name, "disk.csi.azure.com", fields, disk.override or {}))
        elif provider == "gcp" and disk.create:
            fields = _disk(disk.reclaim_policy, **{"type": disk.disk_type, "csi.storage.k8s.io/fstype": "ext4"})
            classes.append(_manifest(disk.name, "pd.csi.storage.gke.io", fields, disk.override or {}))
    # Without a driver, a gp3 default would leave every new claim Pending. With the driver switched off, it is the
    # user's own.
    if provider == "aws" and s.CREATE_EBS_GP3_DEFAULT_STORAGE_CLASS and (EBS.wanted(s) or not s.EBS_CSI_DRIVER_ENABLED):
        fields = {key: value for key, value in _disk(type="gp3").items() if key != "allowVolumeExpansion"}
        marked = merge({"metadata": {"annotations": {DEFAULT_CLASS: "true"}}}, s.EBS_GP3_DEFAULT_STORAGE_CLASS)
        classes.append(_manifest(s.EBS_GP3_DEFAULT_STORAGE_CLASS_NAME, EBS_DRIVER, fields, marked))
    if provider not in ("aws", "azure") and NFS.wanted(s):
        fields = {
            **_disk(server=s.V4_CFG_RWX_FILESTORE_ENDPOINT, share=_share(s).export),
            "volumeBindingMode": "Immediate",
            "mountOptions": ["nfsvers=4.1", *_COMMON],
        }
        classes.append(_manifest("pg-storage", NFS_DRIVER, fields, {}))
    return classes


def class_names(settings: Settings) -> set[str]:
    """All that the baseline will create."""
    names = {manifest["metadata"]["name"] for manifest in own_classes(settings)}
    if NFS.wanted(settings):
        values = merge(shared_class_values(settings), settings.CSI_DRIVER_NFS_CONFIG.get("storageClass") or {})
        if values["create"]:
            names.add(values["name"])
    if EBS.wanted(settings):
        listed = settings.EBS_CSI_DRIVER_CONFIG.get("storageClasses", ebs_class_values(settings))
        names.update(entry.get("name") for entry in listed or () if isinstance(entry, dict))
    return names
