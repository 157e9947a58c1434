"""Loads the callback plugins, and calls them."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import callback_loader

from ..channel import describe
from . import changes, reader
from .link import flush, tell

# Code that may stop the run or change it. runner waits for such a plugin before each play and task.
STEERING = re.compile(
    r"""\b_?(exit|abort|kill)\(|SystemExit|\bset_(priority|variable|host_\w+|nonpersistent_facts)\b|\.vars\b
      |\b_inventory\b|\._?extra_vars\b|\bsetattr\(|\bputenv\(
      |(\b_?(task|play|play_context)\.[a-z]\w*|\benviron|\bCLIARGS)(\[.*\])?(\s*[+|]?=[^=]|\.(update|append|pop)\()""",
    re.VERBOSE,
)

# Code that sets variables. Its plugin gets secrets unmasked, since what it makes of them reaches hosts.
SETTING = re.compile(
    r"\bset_(variable|host_\w+|nonpersistent_facts)\(|(?<!self)\.vars(\[.*\])?(\s*\|?=[^=]|\.(update|setdefault)\()"
)

# Ansible's code for what runner does itself, so that replacing it has no effect on the run.
RUNNING = re.compile(
    r"ansible\.(executor|inventory|playbook|template|vars|_internal\._templating"
    r"|plugins\.(action|become|connection|filter|lookup|shell|strategy|test|vars))(\.|$)"
)


class Plugin:
    def __init__(self, name: str, instance: Any, trusted: list[str]) -> None:
        self.name, self.instance = name, instance
        own = [kind for kind in type(instance).__mro__ if not kind.__module__.startswith("ansible.plugins.callback.")]
        modules = [sys.modules.get(kind.__module__) for kind in own if kind not in CallbackBase.__mro__]
        paths = {getattr(instance, "_original_path", None), *(getattr(one, "__file__", None) for one in modules)}
        self.paths = {path for path in paths if path}
        sources = [read(path) for path in self.paths]
        self.steers = any(STEERING.search(source) for source in sources)
        self.is_trusted = name in trusted or any(SETTING.search(source) for source in sources)

    def handles(self, method: str) -> bool:
        """Whether it has code of its own for the method, under its present name or the one from before 2.0."""
        found = [(getattr(self.instance, name, None), name) for name in (method, method.removeprefix("v2_"))]
        return any(
            own and getattr(own, "__func__", own) is not getattr(CallbackBase, name, None) for own, name in found
        )

    def call(self, method: str, arguments: Callable[[], tuple[Any, ...]], options: dict[str, Any]) -> bool:
        """Tells whether any of its code ran."""
        names = [name for name in (method, "v2_on_any") if self.handles(name)]
        if getattr(self.instance, "disabled", False):
            return False
        reader.current.name, reader.current.is_trusted = self.name, self.is_trusted
        for name in names:
            given = arguments()
            self.instance._current_task_result = next((one for one in given if hasattr(one, "task_fields")), None)
            try:
                getattr(self.instance, name)(*given, **options)
            except Exception as error:
                tell("failed", plugin=self.name, method=name, steers=self.steers, **describe(error))
            except SystemExit as stop:
                leave(self.name, stop)
        flush()
        return bool(names)

    def report_changes(self, thoroughly: bool) -> None:
        if found := changes.take(thoroughly):
            tell("changes", plugin=self.name, changes=found)

    def refuse_patches(self) -> None:
        for name, module in list(sys.modules.items()):
            if not RUNNING.match(name):
                continue
            classes = [one for one in vars(module).values() if inspect.isclass(one) and one.__module__ == name]
            holders: list[Any] = [module, *classes]
            for holder in holders:
                for key, member in list(vars(holder).items()):
                    function = member.fget if isinstance(member, property) else member
                    function = function.__func__ if isinstance(function, (classmethod, staticmethod)) else function
                    if inspect.isfunction(function) and function.__code__.co_filename in self.paths:
                        changes.found.append({"refused": f"replaces Ansible's {holder.__name__}.{key}"})


def read(path: str) -> str:
    with open(path, errors="replace") as source:
        return source.read()


def leave(name: str, stop: SystemExit) -> None:
    flush()
    is_status = stop.code is None or isinstance(stop.code, int)
    tell("exit", plugin=name, status=(stop.code or 0) if is_status else 1, text=None if is_status else str(stop.code))
    raise SystemExit(0)


def load(name: str, chosen: str, trusted: list[str]) -> Plugin | None:
    """`chosen` is how the user asked for it: as "stdout", as "enabled", or only by leaving it in a folder."""
    kind = callback_loader.get(name, class_only=True)
    if not inspect.isclass(kind):
        raise LookupError("Ansible finds no callback plugin of that name")
    needs_enabling = getattr(kind, "CALLBACK_NEEDS_ENABLED", getattr(kind, "CALLBACK_NEEDS_WHITELIST", False))
    if chosen != "stdout" and getattr(kind, "CALLBACK_TYPE", "") == "stdout":
        return None
    if chosen == "found" and needs_enabling:
        return None
    instance = callback_loader.get(name)
    if hasattr(instance, "_init_callback_methods"):
        instance._init_callback_methods()
    instance.set_options()
    return Plugin(name, instance, trusted)


def load_all(wanted: list[list[str]], trusted: list[str]) -> list[Plugin]:
    loaded = []
    for name, chosen in wanted:
        try:
            if plugin := load(name, chosen, trusted):
                loaded.append(plugin)
                plugin.refuse_patches()
                plugin.report_changes(thoroughly=True)
        except Exception as error:
            tell("unloadable", plugin=name, **describe(error))
        except SystemExit as stop:
            leave(name, stop)
    flush()
    return loaded
