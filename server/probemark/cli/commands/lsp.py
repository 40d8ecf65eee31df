"""`lsp`."""

from argparse import Namespace

from probemark.lsp import server


def serve(_: Namespace) -> int:
    return server.serve()
