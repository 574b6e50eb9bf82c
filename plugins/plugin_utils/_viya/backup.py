"""Takes a backup with SAS's own Job.

That Job can end well after a backup that has failed. SAS writes the outcome into the Job's labels, so they decide.
"""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._kube.kinds import CRON_JOBS, JOBS
from .._runs import BatchFailed, Run
from . import cron_jobs, readiness

_CRON_JOBS = ("sas-scheduled-backup-all-sources", "sas-scheduled-backup-job")
_ID, _STATUS = "sas.com/sas-backup-id", "sas.com/sas-backup-job-status"
_PERSISTENCE = ("sas.com/sas-backup-persistence-status", "sas.com/backup-persistence-status")  # SAS's scripts have both
_TYPE, _INCREMENTAL = "sas.com/backup-job-type", "sas-scheduled-backup-incr-job"
_DONE, _UNDER_WAY = "completed", ("running", "pending")
_LABEL_SECONDS = 15  # for a first status to appear on a Job that has ended
_PAUSE = 2


class Backup(NamedTuple):
    job: str
    id: str | None
    time: str  # at which it began
    status: str
    is_incremental: bool

    @property
    def is_good(self) -> bool:
        return bool(self.id) and self.status.lower() == _DONE

    @property
    def is_under_way(self) -> bool:
        return self.status.lower() in _UNDER_WAY


def history(run: Run) -> list[Backup]:
    """Oldest first, as far as their Jobs are still there."""
    found = []
    for job in cron_jobs.jobs_of(run, (*_CRON_JOBS, _INCREMENTAL), _TYPE):
        meta = job["metadata"]
        labels, source = meta.get("labels") or {}, cron_jobs.source_of(job)
        if source not in (*_CRON_JOBS, _INCREMENTAL) and not labels[_TYPE].startswith("scheduled-backup"):
            continue  # a restore, or the purge of old backups
        status = labels.get(_STATUS) or {"": "Running", "Failed": "Failed"}.get(cron_jobs.end_of(job), "Unknown")
        if status.lower() == _DONE:
            status = next((labels[key] for key in _PERSISTENCE if labels.get(key, _DONE).lower() != _DONE), status)
        is_incremental = source == _INCREMENTAL or labels.get(_TYPE, "").endswith("incremental")
        found.append(Backup(meta["name"], labels.get(_ID), meta["creationTimestamp"], status, is_incremental))
    return found


def schedules(cluster: Cluster, namespace: str) -> list[Object]:
    """The CronJobs that take a full backup."""
    return [obj for name in _CRON_JOBS if (obj := cluster.client.find(CRON_JOBS.path(namespace, name)))]


def back_up(run: Run) -> Object:
    run.settings.require_sound(only=("NAMESPACE",))
    readiness.require_viya(run)
    return take(run, Deadline(run.settings.viya_wait_timeout))


def take(run: Run, deadline: Deadline) -> Object:
    readiness.refuse_stopped(run)
    cron_job = cron_jobs.find(run, *_CRON_JOBS)
    # One that is under way began before this was asked for, so it does not stand in for ours.
    for job in cron_jobs.jobs_of(run, (*_CRON_JOBS, _INCREMENTAL), _TYPE):
        if not cron_jobs.end_of(job):
            name = job["metadata"]["name"]
            raise ConvoyError(
                f"The backup Job {name} is still under way, and a second would compete with it.",
                f"Wait for its end, or delete it: kubectl -n {run.settings.NAMESPACE} delete job {name}",
            )
    name = cron_jobs.launch(run, cron_job)
    if run.check_mode:
        return {"backup_id": None, "job": None}
    labels = _outcome(run, name, deadline)
    status, backup_id = labels.get(_STATUS), labels.get(_ID)
    read_log = f"Read its log: kubectl -n {run.settings.NAMESPACE} logs job/{name} --all-containers"
    if status and status.lower() != _DONE:
        raise ConvoyError(f"The backup {backup_id or name} is {status}, by SAS's label {_STATUS}.", read_log)
    if not (status and backup_id):
        missing = _ID if status else _STATUS
        raise ConvoyError(f"The Job {name} has ended without the label {missing}, so no backup is known.", read_log)
    for key in _PERSISTENCE:
        if labels.get(key, _DONE).lower() != _DONE:
            raise ConvoyError(
                f"The backup {backup_id} is not known to be stored: it has {key}={labels[key]}.", read_log
            )
    run.note_at_once(f"The backup {backup_id} is complete.")  # an update that fails after it leaves no notes
    return {"backup_id": backup_id, "job": name}


def _outcome(run: Run, name: str, deadline: Deadline) -> dict[str, str]:
    """The Job's labels, once they no longer say that it is under way or the time is up."""
    try:
        job = cron_jobs.await_end(run, name, deadline)
    except BatchFailed:
        labels = _labels(run, name) or {}
        if labels.get(_STATUS, "").lower() != _DONE:
            raise
        run.warnings.append(f"The Job {name} did not end well, though SAS calls its backup complete. Read its log.")
        return labels
    labels = dig(job, "metadata", "labels") or {}
    ended = deadline.elapsed
    while not deadline.passed:
        status = labels.get(_STATUS, "").lower()
        may_yet_appear = not status and deadline.elapsed - ended < _LABEL_SECONDS
        is_under_way = any(labels.get(key, "").lower() in _UNDER_WAY for key in (_STATUS, *_PERSISTENCE))
        if not (is_under_way or may_yet_appear):
            break
        deadline.sleep(_PAUSE)
        if (now := _labels(run, name)) is None:
            break
        labels = now
    return labels


def _labels(run: Run, name: str) -> dict[str, str] | None:
    """None if the Job is gone."""
    with run.cluster() as cluster:
        job = cluster.client.find(JOBS.path(run.settings.NAMESPACE, name))
    if job is None:
        return None
    return dig(job, "metadata", "labels") or {}
