"""The engine's front door. Nothing outside imports anything else of it.

An object goes one way: read, graph, plan, rehearse, write, watch, judge, explain, report. `loop` drives the steps from
plan to watch, and `task` strings passes of it together. docs/architecture.md follows one Deployment through them.
"""

from .explain.evidence import logs_of
from .explain.stale_pods import StalePod, StalePods
from .graph.dependencies import kind_defined_by
from .graph.directives import references
from .graph.identity import identify, placed, promised_resources, require_names
from .graph.nodes import SLOW, Graph, Limit, Node, State, Until
from .graph.order import by_stage
from .loop.ports import Attempt, MixedWork, Obstacle, Result, Work
from .model import (
    CHANGES,
    Act,
    Action,
    Cause,
    Change,
    Desired,
    Document,
    Field,
    Health,
    Item,
    Keep,
    Origin,
    Outcome,
    Ruling,
    Status,
    by_manager,
)
from .options import Context, Input, Manifests, OptionNames, Options, Rehearse, Waves
from .plan.batch import Batch, is_autoscaler
from .plan.cures import cure_for
from .plan.deletion import HELM_POLICY, Circumstances, holds_data, is_container, obeying, plan_deletions, rule_on
from .plan.holders import HELM, SET_LABEL, Holder, release_of
from .plan.refusals import UNKNOWN_FIELD, step_for
from .plan.restarts import read_by
from .plan.schemas import outline, schemas_of
from .plan.selectors import SELECTOR, bringers, is_switched, would_cut_off
from .plan.shared_fields import may_be_shared, shared_paths
from .plan.unchanged import contradicted
from .policy import Form, Policy, Restarts, UnknownFields, Writer, unused_rules
from .read.documents import as_plain, noting_problems, read_input, refuse_input, rendered_document
from .read.sources import Source, check_entry, gather, is_url, kustomize_command, read_path
from .rehearse.rehearsal import examine, is_an_update
from .rehearse.trial import Trial
from .report.failure import CauseReport
from .report.report import FieldReport, Findings, ObjectReport, Report, Reporter, Section
from .report.undoing import Undoing
from .task.application import Application, needs_a_write
from .task.applying import apply
from .task.rehearsing import with_plan
from .task.removing import remove
from .task.restarting import behind_after_helm, restart_after_helm, restart_after_wait, tell_of_old_pods
from .task.rollback import (
    Rollback,
    added_keys,
    if_harmless,
    matters,
    roll_back,
    secrets_read,
    why_keys_stay,
    why_not_after,
)
from .task.task import Task
from .task.waiting import look_at, wait_for
from .watch.idle_services import warn_of_idle_services
from .watch.jobs import JobFollower
from .watch.watcher import Watch, Watcher
from .write.applier import Applier
from .write.apply_set import ApplySet
from .write.execute import unfulfilled
from .write.records import Record
from .write.stuck_pods import free_stuck_pods
from .write.survey import with_live
from .write.work import Mode
