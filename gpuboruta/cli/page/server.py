"""`gpuboruta serve`."""

import argparse
import ipaddress
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import closing
from pathlib import Path

from gpuboruta.cli.messages import say


def run(options: argparse.Namespace) -> None:
    try:
        import waitress

        from gpuboruta.cli.page.app import create_app
    except ModuleNotFoundError as error:
        raise ImportError(
            f'The page needs {error.name}: run pip install flask waitress, or install ".[page]".'
        ) from error
    from gpuboruta.cli.page.jobs import Workspace

    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listening = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {options.host}:{options.port}: {error.strerror}. Try --port 0."
        ) from error
    address, port = listening.getsockname()[:2]
    is_local = ipaddress.ip_address(address).is_loopback
    host = f"[{options.host}]" if family == socket.AF_INET6 else options.host
    limit = options.max_upload * 1_000_000

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the uploads are deleted then too
    with (
        tempfile.TemporaryDirectory(prefix="gpuboruta-", ignore_cleanup_errors=True) as folder,
        closing(Workspace(Path(folder))) as workspace,
    ):
        app = create_app(workspace, limit, [host, "localhost"] if is_local else None)
        server = waitress.create_server(app, sockets=[listening], max_request_body_size=limit + 1)
        url = f"http://{host}:{port}/"
        print(f"The page is at {url} (Ctrl-C stops it, and deletes the uploads)", flush=True)
        if not is_local:
            say("Warning: anyone who can reach this address can upload and run tables. There is no password.")
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run()
