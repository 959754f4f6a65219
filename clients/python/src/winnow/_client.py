"""The two clients, which differ only in how they wait."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc
from typing_extensions import Self

from winnow import _errors, _wire
from winnow._generated.methods import AsyncMethods, Methods

_OPTIONS = [
    # Well above the server's limit on a request, since a reply may hold all of one and more.
    ("grpc.max_receive_message_length", 256 << 20),
    # gRPC would otherwise send even a loopback connection to $https_proxy.
    ("grpc.enable_http_proxy", 0),
]


class _Base:
    def __init__(
        self,
        address: str | None = None,
        *,
        api_key: str | None = None,
        ca: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """Make a client, which connects on first use.

        Args:
            address: "host:port", "https://host:port" for TLS, or "unix:" and a socket's path;
                else $WINNOW_ADDR, else 127.0.0.1:7700.
            api_key: The key to send; else $WINNOW_API_KEY.
            ca: A PEM file of certificates to trust in place of gRPC's own, which implies TLS; else $WINNOW_CA.
            timeout: The seconds that a call may take, unless it names its own.
        """
        address = address or os.environ.get("WINNOW_ADDR") or "127.0.0.1:7700"
        self.address = address.removeprefix("https://").removeprefix("http://").rstrip("/")
        self.timeout = timeout
        key = (api_key or os.environ.get("WINNOW_API_KEY", "")).strip()
        self._metadata = (("authorization", f"Bearer {key}"),) if key else ()
        self._tls: grpc.ChannelCredentials | None = None
        ca = ca or os.environ.get("WINNOW_CA")
        if ca or address.startswith("https://"):
            self._tls = grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)

    def _start(self, channel: Any, method: str, arguments: dict[str, Any]) -> Any:
        fields = {name: value for name, value in arguments.items() if name not in ("self", "timeout")}
        timeout = self.timeout if arguments["timeout"] is None else arguments["timeout"]
        service, _, name = method.rpartition(".")
        call = channel.unary_unary(f"/{service}/{name}")
        return call(_wire.encode(method, fields), timeout=timeout, metadata=self._metadata)


class Client(_Base, Methods):
    """A client of a Winnow server. Threads may share one."""

    @cached_property
    def _channel(self) -> grpc.Channel:
        if self._tls:
            return grpc.secure_channel(self.address, self._tls, _OPTIONS)
        return grpc.insecure_channel(self.address, _OPTIONS)

    def _call(self, method: str, arguments: dict[str, Any]) -> object:
        try:
            return _wire.decode(method, self._start(self._channel, method, arguments))
        except grpc.RpcError as failure:
            raise _errors.from_rpc(failure, self.address) from None

    def close(self) -> None:
        """End the connection."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base, AsyncMethods):
    """A client of a Winnow server for asyncio. It belongs to the event loop that first uses it."""

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        if self._tls:
            return grpc.aio.secure_channel(self.address, self._tls, _OPTIONS)
        return grpc.aio.insecure_channel(self.address, _OPTIONS)

    async def _call(self, method: str, arguments: dict[str, Any]) -> object:
        try:
            return _wire.decode(method, await self._start(self._channel, method, arguments))
        except grpc.RpcError as failure:
            raise _errors.from_rpc(failure, self.address) from None

    async def close(self) -> None:
        """End the connection."""
        await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
