"""The boot service. It tells each machine that boots from the network whether to install, and serves the installer."""

from __future__ import annotations

import io
import os
import re
import socket
import tarfile
import threading
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

from .._resources.documents import read_document
from .._resources.errors import BadInputError, NacreError, RefusedError
from . import places
from .marks import FAILED, INSTALLED, Mark, Marks

# UEFI goes on to the next boot entry only after a failure.
LOCAL_BOOT = "#!ipxe\necho Not marked for installation\nexit 1\n"
_INSTALLER_FILES = ("/installer/vmlinuz", "/installer/initrd", "/installer/root.squashfs")
_LONGEST_REPORT = 65536


def boot_script(mark: Mark) -> str:
    own = f"{mark.url}/install/{mark.token}"
    arguments = [
        "initrd=initrd",
        f"root=live:{mark.url}/installer/root.squashfs",
        "rd.live.overlay.overlayfs=1",
        "FAI_ACTION=install",
        "FAI_FLAGS=verbose,reboot",
        f"FAI_CONFIG_SRC={own}/config.tar.gz",
        f"NACRE_URL={own}",
        *mark.kernel_arguments,
    ]
    return (
        f"#!ipxe\nkernel {mark.url}/installer/vmlinuz {' '.join(arguments)}\ninitrd {mark.url}/installer/initrd\nboot\n"
    )


def _archive(directory: Path) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(directory, ".")
    return buffer.getvalue()


def _host_key(report: str) -> str:
    if not (found := re.match(r"ssh-ed25519 [A-Za-z0-9+/=]+", report)):
        raise BadInputError("expected an Ed25519 host key")
    return found[0]


@dataclass(frozen=True)
class Service:
    marks: Marks
    installer: Path
    config_space: Path

    def get(self, address: str, path: str) -> bytes | Path | None:
        if path == "/boot.ipxe":
            mark = self.marks.unused(address)
            return (boot_script(mark) if mark else LOCAL_BOOT).encode()
        if path in _INSTALLER_FILES:
            return self.installer / Path(path).name
        if found := re.fullmatch(r"/install/(\w+)/config\.tar\.gz", path):
            if self.marks.held(address, found[1]) != self.marks.unused(address):
                raise RefusedError(f"the mark of {address} has expired or been used")
            return _archive(self.config_space)
        return None

    def post(self, address: str, port: int, path: str, report: str) -> bytes | None:
        if not (found := re.fullmatch(rf"/install/(\w+)/(claim|{INSTALLED}|{FAILED})", path)):
            return None
        # Until a marked machine restarts, its users share its address. Only root has the low ports.
        if port >= 1024:
            raise RefusedError("expected a source port below 1024")
        token, step = found.groups()
        if step == "claim":
            self.marks.claim(address, token)
        else:
            self.marks.end(address, token, step, _host_key(report) if step == INSTALLED else report)
        return b""


class Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024

    def __init__(self, address: tuple[str, int], service: Service) -> None:
        super().__init__(address, _Handler)
        self.service = service


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 120

    def do_GET(self) -> None:
        try:
            self._send(self._answer())
        except FileNotFoundError:
            self._send_text(HTTPStatus.NOT_FOUND, b"The installer has not been built\n")
        except NacreError as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, BadInputError) else HTTPStatus.FORBIDDEN
            self.log_message("refused: %s", error)
            self._send_text(status, f"{error}\n".encode())
        except ConnectionError:
            self.log_message("the machine went away")

    do_POST = do_GET

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        self.log_message("%s %s", re.sub(r"/install/\w+", "/install/TOKEN", self.requestline), code)

    def _answer(self) -> bytes | Path | None:
        address, port = self.client_address
        if self.command == "GET":
            return self.server.service.get(address, self.path)
        length = self.headers.get("Content-Length", "0")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > _LONGEST_REPORT:
            raise BadInputError(f"expected at most {_LONGEST_REPORT} bytes")
        return self.server.service.post(address, port, self.path, self.rfile.read(int(length)).decode(errors="replace"))

    def _send(self, answer: bytes | Path | None) -> None:
        if answer is None:
            self._send_text(HTTPStatus.NOT_FOUND, b"Not found\n")
        elif isinstance(answer, bytes):
            self._send_text(HTTPStatus.OK, answer)
        else:
            with answer.open("rb") as file:
                self._begin(HTTPStatus.OK, os.fstat(file.fileno()).st_size)
                self.connection.sendfile(file)

    def _send_text(self, status: HTTPStatus, text: bytes) -> None:
        self._begin(status, len(text))
        self.wfile.write(text)

    def _begin(self, status: HTTPStatus, length: int) -> None:
        self.send_response(status.value)
        self.send_header("Content-Length", str(length))
        self.end_headers()


def _tell_systemd() -> None:
    """Say that the ports are open, so that `systemctl start` fails if they cannot be."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", re.sub("^@", "\0", os.environ["NOTIFY_SOCKET"]))


def main() -> None:
    settings = read_document(places.SERVICE_FILE)
    service = Service(Marks(places.MARKS), places.INSTALLER, places.CONFIG_SPACE)
    servers = [Server((address, settings["port"]), service) for address in settings["addresses"]]
    _tell_systemd()
    for server in servers:
        threading.Thread(target=server.serve_forever).start()
    threading.Event().wait()  # once the main thread has ended, Python starts no more threads
