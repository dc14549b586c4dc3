"""Stand-ins on loopback for what lies beyond the machine: a relay with a certificate, and proxies on the way."""

import select
import socket
import ssl
import threading
from contextlib import ExitStack, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

import trustme

from tests.support.processes import free_port


class Outside:
    def __init__(self, machine):
        self._machine, self._stack = machine, ExitStack()
        self.authority, self.ca_file = trustme.CA(), machine.project / "ca.pem"
        self.authority.cert_pem.write_to_path(self.ca_file)

    def relay(self, *args):
        """The agent dials `url`, by TLS. A scripted phone takes the plain `back_door`."""
        port, pem = free_port(), self._machine.home / "relay.pem"
        self.authority.issue_cert("relay.test").private_key_and_cert_chain_pem.write_to_path(pem)
        relay = self._machine.relay("--port", f"ssl:{port}:interface=127.0.0.1:privateKey={pem}", *args)
        relay.says("To pair")
        return SimpleNamespace(port=port, url=f"https://relay.test:{port}", back_door=relay.url)

    def showing(self, name="relay.test", **validity):
        """The address of a server that has this certificate and nothing else. Our relay would refuse a stale one."""
        server = self._serve(_Handshake)
        server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(name, **validity).configure_cert(server.context)
        return f"https://relay.test:{server.port}"

    def proxy(self, kind, login=None):
        """Leads every name to loopback, and keeps in `asked` the (host, port) of each tunnel."""
        server = self._serve({"http": _Connect, "socks": _Socks}[kind])
        server.asked, server.login = [], login
        return server

    def _serve(self, handler):
        server = self._stack.enter_context(_Server(("127.0.0.1", 0), handler))
        server.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._stack.callback(server.shutdown)
        return server

    def close(self):
        self._stack.close()


class _Server(ThreadingTCPServer):
    daemon_threads = True


class _Handshake(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            self.server.context.wrap_socket(self.connection, server_side=True).close()


class _Tunnel(StreamRequestHandler):
    def carry(self, host, port, agreed):
        self.server.asked.append((host, port))
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
            self.wfile.write(agreed)
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class _Connect(_Tunnel):
    def handle(self):
        request, *headers = iter(lambda: self.rfile.readline().decode().strip(), "")
        if self.server.login and f"Proxy-Authorization: Basic {self.server.login}" not in headers:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        else:
            host, port = request.split()[1].rsplit(":", 1)
            self.carry(host, int(port), b"HTTP/1.1 200 Connection established\r\n\r\n")


class _Socks(_Tunnel):
    def handle(self):
        read = self.rfile.read
        read(read(2)[1])
        self.wfile.write(b"\5\0")
        host = read(read(1)[0]).decode() if read(4)[3] == 3 else socket.inet_ntoa(read(4))
        self.carry(host, int.from_bytes(read(2)), b"\5\0\0\1" + bytes(6))
