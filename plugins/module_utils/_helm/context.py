"""What the steps for one release share. It turns the objects of a chart into items of the engine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.objects import Object, Ref, dig, merge, ref_of
from .._cluster.client import Client
from .._engine import (
    HELM,
    SET_LABEL,
    Act,
    Batch,
    Cause,
    Change,
    Desired,
    Document,
    Item,
    Mode,
    Origin,
    Outcome,
    Policy,
    Ruling,
    Task,
    UnknownFields,
    Writer,
    placed,
    promised_resources,
    release_of,
    rendered_document,
    with_live,
)
from . import revisions
from .chart import objects_in
from .program import Helm
from .releases import Release, ReleaseItem, ReleaseRefused
from .revisions import InstalledRelease, Revision

_LAST_SECONDS = 8


@dataclass(frozen=True)
class ReleaseContext:
    task: Task
    helm: Helm
    release: Release
    item: ReleaseItem
    batch: Batch  # in check mode it has the other releases' objects too, since those are not written
    has_others: bool = False  # whether the task installs anything else
    has_removal: bool = False  # or removes a release
    others: Batch = field(default_factory=Batch)  # all that the pass has written or planned so far
    kept: Mapping[Ref, Ruling] = field(default_factory=dict)  # what a stack has settled to keep

    @property
    def client(self) -> Client:
        return self.task.cluster.client

    @property
    def last_client(self) -> Client:
        """For what must be done even if time has run out."""
        return self.client.within(self.client.deadline.another(_LAST_SECONDS))

    @property
    def check_mode(self) -> bool:
        return self.task.context.check_mode

    def warn(self, text: str) -> None:
        self.item.warnings.append(text)

    def history(self, client: Client | None = None) -> list[Revision]:
        return revisions.history(client or self.client, self.release.namespace, self.release.name)

    def read(self, revision: Revision) -> InstalledRelease:
        stored, redactor = revisions.content(self.client, revision), self.task.redactor
        objects = objects_in(stored.get("manifest", ""), self.release)
        hooks = objects_in(revisions.manifest_with_hooks({"hooks": stored.get("hooks")}), self.release)
        self.helm.learn_names(self.release, map(ref_of, objects))
        # Pods that it has started may print its secrets for a long time yet.
        redactor.learn([*objects, *hooks])
        redactor.learn_credentials([stored.get("config") or {}])
        return InstalledRelease(revision, stored, objects, hooks)

    def policy(self, writer: Writer = Writer.WE, **more: Any) -> Policy:
        """Under any manager but Helm's own, Helm 4's next upgrade would stop at a conflict.

        Helm 3 lets the server drop the fields that it does not know, so real charts have some.
        """
        release, unknown = self.release, UnknownFields.REFUSE if writer is Writer.HELM_APPLYING else UnknownFields.DROP
        usual = Policy(
            HELM,
            writer,
            release.on_conflict,
            release.preserve,
            unknown_fields=unknown,
            restarts=release.restarts,
            hides_values=not release.reveal_values,
            create_only=release.create_only,
            heir_of=release.heir_of,
        )
        return replace(usual, **more)

    def placed(self, objects: Iterable[Object], coming: Iterable[Object] = ()) -> list[Desired]:
        """Each in its namespace, and with its resource if its kind is served or one of the `coming` CRDs has it."""
        objects, discovery, promised = list(objects), self.task.cluster.discovery, promised_resources(coming)
        origin, policy, resources = Origin(f"Release {self.release}", 0), self.policy(), {}
        for key in {(obj["apiVersion"], obj["kind"]) for obj in objects}:
            if not discovery.find(*key):
                discovery.forget(key[0])  # the release may just have brought it
            resources[key] = discovery.find(*key) or promised.get(key)
        found = [
            placed(
                Document(obj, origin, True), resources[obj["apiVersion"], obj["kind"]], self.release.namespace, policy
            )
            for obj in objects
        ]
        self.helm.learn_names(self.release, (desired.ref for desired in found))
        return found

    def refs(self, objects: Iterable[Object]) -> set[Ref]:
        return {desired.ref for desired in self.placed(objects)}

    def desired(
        self,
        objects: Iterable[Object],
        policy: Policy,
        earlier: Iterable[Object] | None = None,
        coming: Iterable[Object] = (),
    ) -> list[Desired]:
        """As they are sent. Without `earlier` objects, each is as it was last declared."""
        before = {one.ref: one.body for one in self.desired(earlier, policy)} if earlier is not None else None
        found = []
        for one in self.placed(objects, coming):
            document = rendered_document(one.body, one.document.origin)
            known = document.body if before is None else before.get(one.ref, {})
            found.append(one._replace(document=document, policy=policy, earlier=known))
        return found

    def stamped(self, objects: Iterable[Object]) -> list[Object]:
        """With the marks by which Helm knows the objects of a release."""
        name, namespace = self.release.name, self.release.namespace
        annotations = {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}
        stamp = {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": annotations}
        return [merge(obj, {"metadata": stamp}) for obj in objects]

    def found(self, objects: Iterable[Object], client: Client | None = None) -> list[Item]:
        """Those that exist, as items without a document. One that comes with a uid must still have it."""
        cluster, found = replace(self.task.cluster, client=client or self.client), []
        for item in with_live(cluster, self.placed(objects)):
            if item.live and dig(item.body, "metadata", "uid") in (None, item.live["metadata"]["uid"]):
                desired = item.desired._replace(document=replace(item.desired.document, body={}), earlier={})
                found.append(Item(desired, Outcome(live=item.live)))
        return found

    def may_take_over(self, live: Object | None) -> bool:
        """Whether the object is that of another part of the same stack."""
        return not self.release.heir_of.isdisjoint((dig(live, *SET_LABEL), release_of(live)))

    def is_anothers(self, item: Item) -> bool:
        return release_of(item.live) not in ("", str(self.release))

    def without_values(self, cause: Cause) -> Cause:
        return replace(cause, text=self.helm.without_values(cause.text, self.release))

    def write(self, items: Sequence[Item], beside: Sequence[Item] = ()) -> list[Item]:
        """Has the engine execute their Changes. It raises if it cannot."""
        written = [Item(item.desired).planned(item.change) for item in items]
        self.task.plan(written, Mode.WRITE, Batch([*beside, *written]), retries=True)
        self.refuse([cause for item in written for cause in item.causes])
        return written

    def write_after_helm(self, bodies: Mapping[Item, Object], beside: Sequence[Item]) -> dict[Item, Item]:
        """Gives objects that Helm has just written these bodies. Returns what is to stand in the place of each."""
        due = []
        for item, body in bodies.items():
            document, policy = replace(item.desired.document, body=body), self.policy(wakes=True)
            earlier = {} if self.may_take_over(item.before) else item.body
            desired = item.desired._replace(document=document, policy=policy, earlier=earlier)
            due.append(Item(desired).planned(Change(Act.NOTHING, item.live, is_tried=False)))
        done = {}
        for item, last in zip(bodies, self.write(due, beside) if due else ()):
            change = item.change._replace(act=item.change.act if item.changed else last.change.act, after=last.live)
            done[item] = Item(last.desired, Outcome.of(change, last.outcome.written_at))
        return done

    def refuse(self, causes: Sequence[Cause], problem: str = "") -> None:
        if causes:
            raise ReleaseRefused(problem, dict.fromkeys(map(self.without_values, causes)))
