"""`mcp`: lets a coding agent check its own edit. It offers no way to write a witness: those are people's word."""

from argparse import Namespace
from pathlib import Path

from probemark import __version__
from probemark.cli.terminal.options import options_from
from probemark.extras import require_extra
from probemark.source.layout import project_root

INSTRUCTIONS = (
    "Call `check` after you edit Python code. It runs the last commit and your edit side by side in a sandbox. "
    "`changed` comes with an input that proves it: make sure that each change is one you meant. `violated` means that "
    "a result which a person pinned no longer holds: mend the code, and never edit the files under .probemark/. "
    "`signature` means that old calls no longer bind. `unverified` is not approval: pass its message on to the user."
)


def serve(arguments: Namespace) -> int:
    require_extra("mcp", "`probemark mcp`")
    from mcp.server import MCPServer
    from mcp.types import ToolAnnotations

    from probemark.cli.commands.mcp_tools import Tools

    tools = Tools(project_root(Path.cwd()), options_from(arguments))
    server = MCPServer("probemark", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING")
    for tool in (tools.check, tools.diff, tools.reach, tools.witnesses):
        hints = ToolAnnotations(read_only_hint=tool != tools.reach, destructive_hint=False, open_world_hint=False)
        server.add_tool(tool, annotations=hints)
    try:
        server.run()
    finally:
        tools.close()
    return 0
