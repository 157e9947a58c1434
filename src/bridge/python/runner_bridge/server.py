"""What runner can ask for. Requests arrive on descriptor 3, and answers leave on 4."""

from __future__ import annotations

import faulthandler
import os
import socket
from typing import Any

from . import runtime, templates
from .channel import Channel

children: list[int] = []


def fork_action(name: str, address: str) -> int:
    """Starts a process that connects to `address` to run one action there."""
    from . import actions

    actions.preload(name)
    children[:] = [pid for pid in children if os.waitpid(pid, os.WNOHANG)[0] == 0]
    # The watchdog is a thread, and a child would wait for it for ever.
    faulthandler.cancel_dump_traceback_later()
    if pid := os.fork():
        os.setpgid(pid, pid)
        children.append(pid)
        return pid
    try:
        Channel.current.reader.close()
        Channel.current.writer.close()
        link = socket.socket(socket.AF_UNIX)
        link.connect(address)
        Channel(link.makefile("rb"), link.makefile("wb"), {"run": actions.run_action}).listen()
    finally:
        os._exit(1)


def read_inventory(name: str, path: str, earlier: dict[str, Any]) -> Any:
    from . import inventory

    return inventory.read_inventory(name, path, earlier)


def serve(timeout: float) -> None:
    faulthandler.enable()
    for descriptor in (3, 4):
        os.set_inheritable(descriptor, False)
    handlers: dict[str, Any] = {
        "start": runtime.start,
        "search": runtime.search,
        "locate": templates.locate,
        "apply": templates.apply,
        "lookup": templates.lookup,
        "inventory": read_inventory,
        "fork": fork_action,
    }
    Channel(os.fdopen(3, "rb"), os.fdopen(4, "wb"), handlers, timeout).listen()
