"""Calls to Nova, Placement and their peers, at fixed microversions, with failures as Nacre's errors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ...module_utils._resources.errors import BadInputError, RefusedError, UnknownError

#: Unshelving to a named host needs 2.91. Later ones also show a server's pinned zone and its scheduler hints.
_OLDEST_COMPUTE, _NEWEST_COMPUTE = (2, 91), (2, 100)
_PLACEMENT = "1.39"
_PATIENCE = 120
#: openstacksdk 4.4 repeats a request whose answer was lost, which here would make a second one of the same name.
_CREATIONS = {("POST", "/servers"), ("POST", "/networks")}


class ApiError(RefusedError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _complaint(reply: Any, details: object) -> str:
    """Of Placement's errors, openstacksdk 4.4 keeps only the status."""
    with suppress(ValueError, LookupError, TypeError):
        details = reply.json()["errors"][0]["detail"]
    return " ".join(str(details).split())


class Cloud:
    """`cloud` is a name in clouds.yaml, or a mapping like an entry there, as for the modules of openstack.cloud."""

    def __init__(self, cloud: object) -> None:
        if not cloud or not isinstance(cloud, str | Mapping):
            raise BadInputError("cloud: expected a name in clouds.yaml, or a mapping like an entry there")
        self.name = cloud if isinstance(cloud, str) else "openstack"
        with self._translating():
            import openstack

            # A mapping stands alone, or it would be mixed with the credentials of another cloud.
            alone = {"load_yaml_config": False, "load_envvars": False}
            given: dict[str, Any] = {"cloud": cloud} if isinstance(cloud, str) else {**alone, **cloud}
            given.setdefault("api_timeout", _PATIENCE)
            self._connection: Any = openstack.connect(**given)
        self._compute_version = ""

    @property
    def project(self) -> str:
        with self._translating():
            return str(self._connection.current_project_id)

    @property
    def user(self) -> str:
        with self._translating():
            return str(self._connection.current_user_id)

    def compute(self, method: str, path: str, body: object = None, version: str = "") -> Any:
        return self.call("compute", method, path, body, version or self._negotiated())

    def placement(self, method: str, path: str, body: object = None) -> Any:
        return self.call("placement", method, path, body, _PLACEMENT)

    def pages(self, path: str, key: str) -> Iterator[Any]:
        """Yield all of one of Nova's lists."""
        marker = ""
        while True:
            page = self.compute("GET", path + marker)
            yield from page[key]
            if not page[key] or not any(link["rel"] == "next" for link in page.get(f"{key}_links", ())):
                return
            marker = f"{'&' if '?' in path else '?'}marker={page[key][-1]['id']}"

    def call(self, service: str, method: str, path: str, body: object = None, version: str | None = None) -> Any:
        with self._translating():
            from openstack.exceptions import HttpException, raise_from_response

            once = {"connect_retries": 0} if (method, path) in _CREATIONS else {}
            reply = getattr(self._connection, service).request(path, method, json=body, microversion=version, **once)
            try:
                raise_from_response(reply)
            except HttpException as error:
                problem = f"{self.name}: {method} {path}: {reply.status_code} {_complaint(reply, error.details)}"
                if reply.status_code >= 500:
                    raise UnknownError(problem) from None
                raise ApiError(reply.status_code, problem) from None
            return reply.json() if reply.content else None

    def _negotiated(self) -> str:
        if not self._compute_version:
            with self._translating():
                newest = tuple(self._connection.compute.get_endpoint_data().max_microversion or ())
            if newest < _OLDEST_COMPUTE:
                raise RefusedError(f"{self.name}: Nova is too old; this needs microversion 2.91, of release 26 (Zed)")
            self._compute_version = ".".join(map(str, min(newest, _NEWEST_COMPUTE)))
        return self._compute_version

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            from keystoneauth1.exceptions import AuthPluginException, ClientException, Unauthorized
            from openstack.exceptions import ConfigException, SDKException
        except ImportError:
            raise BadInputError("the control host lacks the Python package openstacksdk") from None
        try:
            yield
        except (ConfigException, AuthPluginException, Unauthorized) as error:
            raise BadInputError(f"{self.name}: {error}") from None
        except (ClientException, SDKException) as error:
            raise UnknownError(f"{self.name} did not answer: {error}") from None
