"""Starts real servers on scratch projects."""

import asyncio
import os
import sys

import pytest
from lsp_editor import BARE, FEES, PATIENCE, SEARCH_CALLS, Editor, commit
from lsprotocol import types
from pygls.protocol import default_converter


@pytest.fixture
def project(tmp_path):
    """Its path has a space, which a URI encodes."""
    commit(tmp_path / "the shop", {"fees.py": FEES})
    return tmp_path / "the shop"


@pytest.fixture
def server_environment(tmp_path):
    return os.environ | {"XDG_DATA_HOME": str(tmp_path / "data")}


@pytest.fixture
async def start(server_environment):
    editors = []

    async def start_editor(root, capabilities=BARE, answer=None, refuses_requests=False, **options):
        editor = Editor(root, answer, refuses_requests)
        editors.append(editor)
        await editor.client.start_io(sys.executable, "-m", "probemark", "lsp", env=server_environment)
        limit = {} if "budget" in options else {"searchCalls": SEARCH_CALLS}
        params = types.InitializeParams(
            capabilities=default_converter().structure(capabilities, types.ClientCapabilities),
            root_uri=root.as_uri(),
            initialization_options={"trusted": True, "results": True, "python": sys.executable} | limit | options,
        )
        await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        return editor

    yield start_editor
    for editor in editors:
        if editor.client._server.returncode is None:
            await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
            assert editor.client._server.returncode == 0
        await editor.client.stop()
