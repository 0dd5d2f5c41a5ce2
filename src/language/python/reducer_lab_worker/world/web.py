"""A successful reply to any call through the usual HTTP clients. Nothing leaves the process."""

import asyncio
import email.message
import io
from typing import Any

from .absent import Result
from .patches import when_imported
from .scene import scene, spend

BODY = b"{}"
HEADERS = {"content-type": "application/json"}


def content(*_: Any, **__: Any) -> Result:
    """What `json()` gives, since any key may be looked up in it."""
    return Result("http")


def answer() -> None:
    spend("the network")
    scene.stand_ins.add("http")


def patch_httpx(httpx: Any) -> None:
    def send(_: Any, request: Any, **__: Any) -> Any:
        answer()
        response = httpx.Response(200, headers=HEADERS, content=BODY, request=request)
        response.json = content
        return response

    async def send_later(client: Any, request: Any, **_: Any) -> Any:
        await asyncio.sleep(0)
        return send(client, request)

    httpx.Client.send, httpx.AsyncClient.send = send, send_later


def patch_requests(requests: Any) -> None:
    def send(_: Any, request: Any, **__: Any) -> Any:
        answer()
        response = requests.Response()
        vars(response).update(status_code=200, raw=io.BytesIO(BODY), request=request, url=request.url, json=content)
        response.headers.update(HEADERS)
        return response

    requests.Session.send = send


def patch_urllib(request: Any) -> None:
    def open_(_: Any, url: Any, *__: Any, **___: Any) -> Any:
        answer()
        return request.addinfourl(io.BytesIO(BODY), email.message.Message(), getattr(url, "full_url", url), 200)

    request.OpenerDirector.open = open_


def patch_aiohttp(aiohttp: Any) -> None:
    async def request(*_: Any, **__: Any) -> Any:
        answer()
        response = content()
        vars(response)["status"] = 200
        return response

    aiohttp.ClientSession._request = request


def install() -> None:
    when_imported("httpx", patch_httpx)
    when_imported("httpx2", patch_httpx)
    when_imported("requests", patch_requests)
    when_imported("urllib.request", patch_urllib)
    when_imported("aiohttp", patch_aiohttp)
