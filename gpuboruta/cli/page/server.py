"""`gpuboruta serve`."""

import argparse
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

        from gpuboruta.cli.page.access import Access
        from gpuboruta.cli.page.app import create_app
    except ModuleNotFoundError as error:
        raise ImportError(
            f'The page needs {error.name}: run pip install flask waitress, or install ".[page]".'
        ) from error
    from gpuboruta.cli.page.uploads import Workspace

    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listening = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {options.host}:{options.port}: {error.strerror}. Try --port 0."
        ) from error
    access = Access.of(options.host, *listening.getsockname()[:2])
    limit = options.max_upload * 1_000_000

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the uploads are deleted then too
    with (
        tempfile.TemporaryDirectory(prefix="gpuboruta-", ignore_cleanup_errors=True) as folder,
        closing(Workspace(Path(folder))) as workspace,
    ):
        app = create_app(workspace, limit, access)
        server = waitress.create_server(app, sockets=[listening], max_request_body_size=limit + 1)
        print(f"The page is at {access.link} (Ctrl-C stops it, and deletes the uploads)", flush=True)
        if access.token:
            say("Whoever has that link can use the page. Tables cross the network unencrypted.")
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[access.link], daemon=True).start()
        server.run()
