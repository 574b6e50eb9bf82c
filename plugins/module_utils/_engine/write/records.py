"""The ConfigMap in which an apply set or a stack notes what it has deployed."""

from __future__ import annotations

from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, new_object
from ..._cluster.client import Client
from ..._cluster.errors import ApiError
from ..._kube.kinds import CONFIG_MAPS


class Outdated(ConvoyError):
    """Another run has written the record since this one read it."""


class Record:
    def __init__(self, client: Client, ref: Ref, noun: str, manager: str) -> None:
        """`noun` says of what."""
        self._client, self._ref, self._query = client, ref, {"fieldManager": manager}
        self._name, self._path = f"{ref}, the record of the {noun}", CONFIG_MAPS.path(ref.namespace, ref.name)
        self.stored: Object | None = None

    def load(self) -> Object | None:
        try:
            self.stored = self._client.find(self._path)
        except ApiError as error:
            raise ConvoyError(f"Cannot read {self._name}: {error}.", "Grant that right.") from None
        return self.stored

    def save(self, data: Object | None) -> None:
        """Without data it is deleted."""
        try:
            self.stored = self._write(data)
        except ApiError as error:
            problem = f"Cannot write {self._name}: {error}."
            if error.status == 409:
                raise Outdated(problem, "Run again.") from None
            if not (self.stored and error.status == 404):  # it may have gone with its Namespace
                step = (
                    "Set namespace to one that exists or is in this task, and in which this user may write ConfigMaps."
                )
                raise ConvoyError(problem, step) from None
            self.stored = None

    def _write(self, data: Object | None) -> Object | None:
        if data is None:
            self._client.request("DELETE", self._path)
            return None
        if self.stored:
            return self._client.request("PUT", self._path, {**self.stored, "data": data}, self._query).body
        body = new_object("v1", CONFIG_MAPS.kind, self._ref.name, data=data)
        return self._client.request("POST", CONFIG_MAPS.path(self._ref.namespace), body, self._query).body
