"""A Keystone session. Preflight runs before any package is installed, so openstacksdk is not there to use."""

from __future__ import annotations

import json
import re
import ssl
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any

from .._resources.errors import RefusedError, UnknownError, explain
from .request import ROLE, Request

_TIMEOUT = 60
# The oldest microversion with all that the role uses, so that a host can also leave a cloud of another release.
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "OpenStack-API-Version": "compute 2.56"}


class ApiError(RefusedError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect could take the token to another host, or out of TLS."""

    def redirect_request(self, *_: Any) -> None:
        return None


def tls_context(authorities: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=authorities)
    # Python 3.13 would refuse many a site's own authority, which the services accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def untrusted(peer: str, error: ssl.SSLCertVerificationError, variable: str = "ca_certificate") -> RefusedError:
    return RefusedError(f"the certificate of {peer} does not verify: {error.verify_message}; see {ROLE}_{variable}")


def _complaint(error: urllib.error.HTTPError) -> str:
    try:
        return str(next(iter(json.load(error).values()))["message"])
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration, OSError):
        return str(error.reason)


class Session:
    def __init__(self, request: Request) -> None:
        self._request = request
        https = urllib.request.HTTPSHandler(context=tls_context(request.ca_certificate))
        self._opener = urllib.request.build_opener(https, _NoRedirects)
        self._log_in()

    def endpoint(self, service: str) -> str:
        request = self._request
        urls = {
            str(endpoint["url"]).rstrip("/")
            for entry in self._catalog
            if entry["type"] == service
            for endpoint in entry["endpoints"]
            if endpoint["interface"] == request.interface and request.region in (None, endpoint.get("region_id"))
        }
        if len(urls) != 1:
            raise RefusedError(
                f"the catalog has {len(urls) or 'no'} {request.interface} endpoints for the service {service}"
                f"{f' in {request.region}' if request.region else ''}: see {ROLE}_region and {ROLE}_interface"
            )
        return self._allowed(urls.pop())

    def call(self, method: str, url: str, body: Any = None) -> Any:
        try:
            return self._send(method, url, body, {"X-Auth-Token": self._token})[0]
        except ApiError as error:
            if error.status != 401:
                raise
        self._log_in()  # emptying a host can outlast a token
        return self._send(method, url, body, {"X-Auth-Token": self._token})[0]

    def listing(self, url: str, key: str) -> list[dict[str, Any]]:
        """All pages. Of a link only the marker is used, since behind a proxy its host may be wrong."""
        items: list[dict[str, Any]] = []
        marker = ""
        while True:
            page = self.call("GET", f"{url}{marker}")
            items += page[key]
            links = " ".join(link["href"] for link in page.get(f"{key}_links", ()) if link["rel"] == "next")
            if not (found := re.search(r"marker=[\w-]+", links)):
                return items
            marker = f"{'&' if '?' in url else '?'}{found[0]}"

    def _log_in(self) -> None:
        request, domain = self._request, {"name": self._request.domain}
        user = {"name": request.user, "domain": domain, "password": request.password}
        identity = {"methods": ["password"], "password": {"user": user}}
        body = {"auth": {"identity": identity, "scope": {"project": {"name": request.project, "domain": domain}}}}
        try:
            reply, headers = self._send("POST", f"{self._allowed(request.auth_url)}/auth/tokens", body, {})
        except ApiError as error:
            if error.status != 401:
                raise
            raise RefusedError(
                f"Keystone refused the user {request.user} in the project {request.project}:"
                f" see {ROLE}_password, {ROLE}_user, {ROLE}_project and {ROLE}_domain"
            ) from None
        if not headers["X-Subject-Token"]:
            raise RefusedError(f"{ROLE}_auth_url: {request.auth_url} answers, but is not Keystone")
        self._token, self._catalog = headers["X-Subject-Token"], reply["token"].get("catalog", ())

    def _allowed(self, url: str) -> str:
        if not url.startswith("https://" if self._request.api_tls else ("https://", "http://")):
            raise RefusedError(f"{url} has no TLS, so secrets would travel in clear; {ROLE}_api_tls=false allows that")
        return url

    def _send(self, method: str, url: str, body: Any, headers: dict[str, str]) -> tuple[Any, Any]:
        data = None if body is None else json.dumps(body).encode()
        message = urllib.request.Request(url, data, {**_HEADERS, **headers}, method=method)
        try:
            with self._opener.open(message, timeout=_TIMEOUT) as reply:
                return json.loads(reply.read() or "null"), reply.headers
        except urllib.error.HTTPError as error:
            said = f"{method} {url} gave {error.code}: {_complaint(error)}"
            raise (UnknownError(said) if error.code >= 500 else ApiError(said, error.code)) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise untrusted(url, cause) from None
            reason = explain(cause) if isinstance(cause, Exception) else cause
            raise UnknownError(f"cannot reach {url} from this host: {reason}") from None
        except ValueError:
            raise UnknownError(f"{url} did not answer in JSON") from None
