"""A sandboxed bash for AI agents.

with Shell(workspace=".") as sh:
    sh.run("sed -i s/colour/color/ *.md")
    print(sh.diff().patch)
    sh.commit()
"""

from ._async import AsyncFiles, AsyncShell, AsyncStream
from ._commands import Command, Process
from ._files import Files
from ._options import Git, Header, Host, Limits, Mount, Network, Options, Policy, RunOptions
from ._program import find_program
from ._shell import Shell, Stream
from ._tools import Tools
from ._types import Change, Chunk, CommitReport, Diff, DirEntry, HistoryEntry, Result, Tool, ToolResult, VshError

__all__ = [
    "AsyncFiles",
    "AsyncShell",
    "AsyncStream",
    "Change",
    "Chunk",
    "Command",
    "CommitReport",
    "Diff",
    "DirEntry",
    "Files",
    "Git",
    "Header",
    "HistoryEntry",
    "Host",
    "Limits",
    "Mount",
    "Network",
    "Options",
    "Policy",
    "Process",
    "Result",
    "RunOptions",
    "Shell",
    "Stream",
    "Tool",
    "ToolResult",
    "Tools",
    "VshError",
    "find_program",
]
