"""Finds what a callback has changed in the objects that it was given, and tells runner."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants, context

from ..values import as_written

# These only decide what callbacks print.
COSMETIC = ("COLOR_", "DISPLAY_", "SHOW_", "ANSIBLE_NOCO", "ANSIBLE_FORCE_COLOR", "ANSIBLE_COW", "TREE_DIR")

# What runner is to do: {"kind": ..., "owner": ..., "name": ..., "value": ...}, or {"refused": "what was changed"}.
found: list[dict[str, Any]] = []


class Watch:
    """Compares something with how it last was."""

    # Those that have been handed out since the last look, and those that a plugin may have kept.
    recent: dict[int, Watch] = {}  # noqa: RUF012
    lasting: dict[Any, Watch] = {}  # noqa: RUF012

    def __init__(self, subject: str, read: Any, kind: str | None = None, owner: Any = None) -> None:
        """`read` gives a dict. Without a `kind`, runner cannot follow a change to it."""
        self.subject, self.read, self.kind, self.owner = subject, read, kind, owner
        self.before = self.snapshot()

    def snapshot(self) -> dict[str, Any]:
        return {name: as_written(value) if self.kind else repr(value) for name, value in self.read().items()}

    def touch(self) -> None:
        Watch.recent[id(self)] = self

    def keep(self, key: Any) -> Watch:
        Watch.lasting[key] = self
        return self

    def compare(self) -> None:
        before, self.before = self.before, self.snapshot()
        for name in {**before, **self.before}:
            if name in before and name in self.before and before[name] == self.before[name]:
                continue
            if self.kind and name in self.before:
                found.append({"kind": self.kind, "owner": self.owner, "name": name, "value": self.before[name]})
            else:
                found.append({"refused": f"changes {name} of {self.subject}"})


def watch_keywords(subject: str, holder: Any) -> Watch:
    """A name is only shown, so callbacks may decorate it."""
    names = [name for name in holder.fattributes if name != "name" and (name != "vars" or subject != "the play")]
    return Watch(subject, lambda: {name: getattr(holder, name) for name in names})


def watch_process() -> None:
    names = [name for name in vars(constants) if name.isupper() and not name.startswith(COSMETIC)]
    Watch("the environment", lambda: os.environ, "environment").keep("environment")
    Watch("the command line", lambda: context.CLIARGS).keep("command line")
    Watch("the settings", lambda: {name: getattr(constants, name) for name in names}).keep("settings")


def take(thoroughly: bool) -> list[dict[str, Any]]:
    for watch in [*Watch.recent.values(), *(Watch.lasting.values() if thoroughly else [])]:
        watch.compare()
    Watch.recent.clear()
    taken, found[:] = list(found), []
    return taken
