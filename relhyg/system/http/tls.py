"""Decides which certificates a connection trusts, and which one it presents."""

import contextlib
import ssl
import threading
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from relhyg.system.http import Network, Unreachable

CONNECTIONS = 64


class TlsAdapter(HTTPAdapter):
    """A pool of connections that share one TLS context.

    On its own, requests would load the root certificates again for each connection.
    """

    def __init__(self, network: Network, certificate: tuple[str, str] | None) -> None:
        super().__init__(pool_maxsize=CONNECTIONS)
        self._network = network
        self._certificate = certificate
        self._context: ssl.SSLContext | None = None
        self._lock = threading.Lock()

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """Does nothing, as the context already holds the roots and the client certificate."""

    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> tuple[Any, Any]:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] != "https":
            return host, {}
        context = self._shared_context()
        return host, {"ssl_context": context, "cert_reqs": context.verify_mode}

    def _shared_context(self) -> ssl.SSLContext:
        with self._lock:
            if self._context is None:
                self._context = _new_context(self._network, self._certificate)
            return self._context


def _new_context(network: Network, certificate: tuple[str, str] | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if network.verify:
            _load_roots(context, network)
        else:
            _turn_off_verification(context)
        if certificate:
            certificate_file, key_file = certificate
            # Without a password, OpenSSL would prompt for one if the key is encrypted.
            context.load_cert_chain(certificate_file, key_file, password="")
    except OSError as error:
        reason = error.strerror or str(error)
        raise Unreachable(f"the CA or client certificate cannot be loaded ({reason})") from None
    return context


def _load_roots(context: ssl.SSLContext, network: Network) -> None:
    if network.ca_text:
        # `ssl` takes only ASCII, and the comments in a bundle often hold other characters.
        ascii_text = network.ca_text.encode("ascii", "ignore").decode()
        context.load_verify_locations(cadata=ascii_text)
        return
    context.load_verify_locations(requests.utils.DEFAULT_CA_BUNDLE_PATH)
    for path in network.ca_files:
        with contextlib.suppress(FileNotFoundError):  # Node also carries on without the file.
            context.load_verify_locations(path)


def _turn_off_verification(context: ssl.SSLContext) -> None:
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
