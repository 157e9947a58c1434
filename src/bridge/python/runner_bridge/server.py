"""What runner can ask for. Requests arrive on descriptor 3, and answers leave on 4."""

from __future__ import annotations

import faulthandler
import importlib
import os
import socket
from typing import Any, Callable

from ansible.plugins import loader as plugins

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


def fork_connection(name: str, address: str) -> int:
    """Starts the process of one host's connection, and gives its group. It is no child, so it outlives this one."""
    from . import connection

    plugins.connection_loader.get(name, class_only=True)
    plugins.shell_loader.get("sh")
    faulthandler.cancel_dump_traceback_later()
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(address)
        if pid := os.fork():
            os.waitpid(pid, 0)
            return pid
        host = connection.HostConnection()
        try:
            os.setsid()
            if os.fork():
                os._exit(0)
            worker = Channel.current
            worker.reader.close()
            worker.writer.close()
            channel = Channel(link.makefile("rb"), link.makefile("wb"), host.handlers(), worker.timeout)
            channel.at_end = host.close
            channel.listen()
        except OSError:
            host.close()
        finally:
            os._exit(1)


def on_demand(module: str, function: str) -> Callable[..., Any]:
    """A handler whose module is imported when it is first called, since most runs need few of them."""
    return lambda **request: getattr(importlib.import_module(f".{module}", __package__), function)(**request)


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
        "inventory": on_demand("inventory", "read_inventory"),
        "vars": on_demand("vars", "read_vars"),
        "open-cache": on_demand("fact_store", "open_cache"),
        "read-facts": on_demand("fact_store", "read_facts"),
        "write-facts": on_demand("fact_store", "write_facts"),
        "describe": on_demand("options", "describe_plugin"),
        "settle-become": on_demand("become", "settle"),
        "build-become": on_demand("become", "build"),
        "recognise-become": on_demand("become", "recognise"),
        "fork": fork_action,
        "fork-connection": fork_connection,
    }
    Channel(os.fdopen(3, "rb"), os.fdopen(4, "wb"), handlers, timeout).listen()
