"""Who may use the page."""

import ipaddress
import secrets
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from flask import Flask, Response, abort, make_response, redirect, request

_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
_NO_TOKEN = "Open the whole link that gpuboruta printed when it started. It ends in a token."


@dataclass(frozen=True)
class Access:
    link: str
    hosts: list[str] | None  # the names that the page answers to; None for any
    token: str | None

    @classmethod
    def of(cls, host: str, address: str, port: int) -> Self:
        """For a server that was asked for `host`, and listens on `address`."""
        listening = ipaddress.ip_address(address)
        name = "localhost" if listening.is_unspecified else f"[{host}]" if ":" in host else host
        link = f"http://{name}:{port}/"
        if listening.is_loopback:
            # Another site's name that resolves to this machine must not count as the page's own.
            return cls(link, [name, "localhost"], None)
        token = secrets.token_hex(24)
        return cls(f"{link}?token={token}", None, token)

    def guard(self, app: Flask) -> None:
        app.config["TRUSTED_HOSTS"] = self.hosts
        app.before_request(_refuse_other_sites)
        app.before_request(self._require_token)
        app.after_request(_keep_private)

    def _require_token(self) -> Response | None:
        if self.token is None:
            return None
        cookie = f"gpuboruta-{urlsplit(request.host_url).port}"  # a host's ports share their cookies
        offered = request.args.get("token") or request.cookies.get(cookie, "")
        if not secrets.compare_digest(offered.encode(), self.token.encode()):
            abort(403, _NO_TOKEN)
        if "token" not in request.args:
            return None
        response = make_response(redirect(request.script_root + "/"))  # so it leaves the address bar
        response.set_cookie(cookie, self.token, httponly=True, samesite="Lax")
        return response


def _refuse_other_sites() -> None:
    if request.origin and urlsplit(request.origin).netloc != request.host:
        abort(403, "Only the page itself may send requests.")


def _keep_private(response: Response) -> Response:
    response.headers.update(
        {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    )
    return response
