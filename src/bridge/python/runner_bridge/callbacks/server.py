"""Takes a run's events from descriptor 3, a line of JSON each, and turns each into calls of the plugins."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ansible import context
from ansible.executor.stats import AggregateStats
from ansible.playbook import Playbook
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display

from .. import ara_client, runtime
from ..channel import ask, describe
from ..values import MARKS_TEMPLATES, decode, encode
from . import changes, objects, plugins
from .inventory import InventoryManager, VariableManager, host_named
from .link import connect, flush, tell

COUNTS = {"ok": "ok", "changed": "changed", "unreachable": "dark", "failed": "failures"}


def copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copy(item) for key, item in value.items()}
    return [copy(item) for item in value] if isinstance(value, list) else value


class Events:
    """A method for each event."""

    def __init__(self) -> None:
        self.plugins: list[plugins.Plugin] = []
        self.tasks: dict[int, Any] = {}

    def send(self, method: str, *arguments: Any, **options: Any) -> None:
        self.send_made(method, lambda: arguments, **options)

    def send_made(self, method: str, arguments: Callable[[], tuple[Any, ...]], **options: Any) -> None:
        for plugin in self.plugins:
            if plugin.call(method, arguments, options):
                is_start = method.endswith(("playbook_on_start", "play_start", "play_context"))
                if is_start:
                    plugin.refuse_patches()
                plugin.report_changes(thoroughly=is_start or (plugin.steers and method.endswith("task_start")))

    def load(
        self, wanted: list[list[str]], trusted: list[str], options: dict[str, Any], columns: int, **search: Any
    ) -> None:
        warnings.simplefilter("ignore")
        context.CLIARGS = CLIArgs(options)
        display = Display()
        display.verbosity, display.columns = options["verbosity"], columns - 1
        # These are addressed to a plugin's author, about releases of Ansible to come.
        display.deprecated = lambda *_, **__: None
        # Plugins from before 2.10 import it from there.
        vars(sys.modules["__main__"])["display"] = display
        if hasattr(loader, "init_plugin_loader"):
            loader.init_plugin_loader()
        if MARKS_TEMPLATES:
            runtime.admit_views()
            runtime.trust_literals()
        runtime.search(**search)
        self.manager = VariableManager(InventoryManager(options["inventory"]), runtime.make_loader("."))
        changes.watch_process()
        self.plugins = plugins.load_all(wanted, trusted)
        tell("loaded", steering=[plugin.name for plugin in self.plugins if plugin.steers])

    def start(self, path: str) -> None:
        playbook = Playbook(self.manager._loader)
        playbook._file_name, playbook._basedir = path, os.path.dirname(os.path.abspath(path))
        self.manager._loader.set_basedir(playbook._basedir)
        self.send("v2_playbook_on_start", playbook)

    def play(self, matched: bool, **told: Any) -> None:
        self.manager.current_play = told["id"]
        self.current = objects.make_play(told, self.manager)
        changes.watch_keywords("the play", self.current).keep("play")
        if any(plugin.handles("set_play_context") for plugin in self.plugins):
            play_context = PlayContext(self.current)
            changes.watch_keywords("the play's context", play_context).keep("context")
            self.send("set_play_context", play_context)
        self.send("v2_playbook_on_play_start", self.current)
        if not matched:
            self.send("v2_playbook_on_no_hosts_matched")

    def no_hosts_left(self) -> None:
        self.send("v2_playbook_on_no_hosts_remaining")

    def task(self, notified: list[str], **told: Any) -> None:
        task = self.tasks[told["id"]] = objects.make_task(told, self.current)
        for host in notified:
            self.send("v2_playbook_on_notify", task, host_named(host))
        watch = changes.watch_keywords("a task", task).keep("task")

        def arguments() -> tuple[Any, ...]:
            watch.touch()
            return (task,)

        if told["handler"]:
            self.send_made("v2_playbook_on_handler_task_start", arguments)
        else:
            self.send_made("v2_playbook_on_task_start", arguments, is_conditional=False)

    def host(self, task: int, host: str) -> None:
        self.send("v2_runner_on_start", host_named(host), self.tasks[task])

    def result(self, method: str, task: int, options: dict[str, Any], **told: Any) -> None:
        make = objects.result_maker(told, self.tasks[task], copy)
        self.send_made(method, lambda: (make(),), **options)

    def include(self, task: int, source: str, hosts: list[str], label: str | None) -> None:
        item = {} if label is None else {"item": label, "_ansible_item_label": label, "ansible_loop_var": "item"}
        included = SimpleNamespace(
            _filename=source,
            _args={},
            _vars=item,
            _task=self.tasks[task],
            _hosts=[host_named(host) for host in hosts],
            _is_role=isinstance(self.tasks[task], objects.IncludeRole),
        )
        self.send("v2_playbook_on_include", included)

    def task_end(self, task: int) -> None:
        self.tasks.pop(task, None)

    def stats(self, recap: dict[str, dict[str, int]], custom: dict[str, Any]) -> None:
        stats = AggregateStats()
        stats.custom = custom
        for host, counts in recap.items():
            stats.processed[host] = 1
            for name, count in counts.items():
                if count:
                    getattr(stats, COUNTS.get(name, name))[host] = count
        self.send("v2_playbook_on_stats", stats)

    def ara(self, call: dict[str, Any] | None) -> None:
        try:
            tell("answer", result=encode(ara_client.answer(call, self.current)))
        except Exception as error:
            tell("answer", **describe(error))

    def wait(self) -> None:
        flush()
        tell("caught-up")


def serve(timeout: float) -> None:
    faulthandler.enable()
    for descriptor in (3, 4):
        os.set_inheritable(descriptor, False)
        os.set_blocking(descriptor, True)
    link, events = connect(), Events()
    for line in os.fdopen(3, "rb"):
        link.timeout = timeout
        link.watch()
        event = decode(json.loads(line), ask)
        getattr(events, event.pop("event"))(**event)
        link.timeout = 0
        faulthandler.cancel_dump_traceback_later()
    # This bounds what plugins do as the process exits, such as waiting for their threads.
    link.timeout = timeout
    link.watch()
