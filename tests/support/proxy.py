"""A proxy on the loopback interface that can lose what passes between a browser and its server."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, address):
        """`self.address` then leads to the same page as `address`."""
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.sockets, self.discards = urlsplit(address).port, set(), False
        self.address = address.replace(f":{self.target}/", f":{self.server_address[1]}/")

    @contextmanager
    def discarding(self):
        """Neither end is told of the loss until the connections break, at the end of the block."""
        self.discards = True
        try:
            yield
        finally:
            for connection in list(self.sockets):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self.discards = False

    def carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.discards:
                    target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.target)) as upstream:
            self.server.sockets |= {upstream, self.request}
            threading.Thread(target=self.server.carry, args=(upstream, self.request), daemon=True).start()
            self.server.carry(self.request, upstream)


@contextmanager
def proxy_to(address):
    with Proxy(address) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
