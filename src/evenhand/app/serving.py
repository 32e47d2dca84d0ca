"""The server's life: its socket, its private folder, and the end of both."""

import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from evenhand.app.commands import CommandLine
from evenhand.core import InputError, argument


def serve(commands: CommandLine, port: int, max_upload: int, announce: Callable[[str], None]) -> None:
    """Serve the page until Ctrl-C. ``announce`` is told its address."""
    import uvicorn

    from evenhand.app.desk import Desk
    from evenhand.app.guard import Guard
    from evenhand.app.routes import application
    from evenhand.app.workers import Children

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listener(port))
        port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="evenhand-"))).resolve()
        # An upload that is still arriving is kept in a temporary file.
        stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = str(folder)
        workers = stack.enter_context(closing(Children(folder)))
        page = Guard(application(Desk(commands, workers, folder), f"/{secret}", max_upload), secret, port, max_upload)
        quiet = {"log_level": "error", "access_log": False, "server_header": False, "proxy_headers": False}
        server = uvicorn.Server(uvicorn.Config(page, ws="none", lifespan="off", timeout_graceful_shutdown=1, **quiet))  # type: ignore[arg-type]
        # uvicorn winds down on the other two by itself. SIGHUP is a closed terminal, and SIGBREAK is Ctrl-Break.
        for name in {"SIGHUP", "SIGINT", "SIGTERM", "SIGBREAK"} & set(dir(signal)):
            number = getattr(signal, name)
            before = signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            stack.callback(signal.signal, number, before)
        announce(f"http://127.0.0.1:{port}/{secret}/")
        server.run([listener])


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another, or any free one with "
            f"{argument('port', 0)}."
        ) from None
