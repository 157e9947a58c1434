"""The inventory and the variable manager, as callbacks reach them from a play. Each reads from runner when used."""

from __future__ import annotations

import functools
from typing import Any

from ansible.inventory import group, host

from ..channel import ask
from ..values import MARKS_TEMPLATES, View
from . import changes, reader

CHANGING = ("add_", "set_", "remove_", "clear_", "refresh_", "restrict_", "subset", "parse_", "reconcile_")


def as_loaded(value: Any) -> Any:
    """Before 2.19, what comes from YAML has types of its own, and plugins test for them."""
    if MARKS_TEMPLATES or isinstance(value, View):
        return value
    from ansible.parsing.yaml import objects

    if isinstance(value, dict):
        return objects.AnsibleMapping((key, as_loaded(item)) for key, item in value.items())
    if isinstance(value, list):
        return objects.AnsibleSequence(map(as_loaded, value))
    return objects.AnsibleUnicode(value) if type(value) is str else value


class Variables:
    """The attribute `vars` of a host, a group or a play."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __get__(self, holder: Any, _: Any = None) -> Any:
        if holder is None:
            return self
        return self.state(holder)["values"]

    def __set__(self, holder: Any, value: Any) -> None:
        # Ansible's constructors assign an empty dict.
        if "_is_built" in vars(holder):
            self.state(holder)["values"] = value

    def state(self, holder: Any) -> dict[str, Any]:
        owner = vars(holder)["_id"] if self.kind == "play" else holder.name
        return own_variables(holder, f"the {self.kind}'s variables", self.kind, owner)


def own_variables(holder: Any, subject: str, kind: str, owner: Any) -> dict[str, Any]:
    """Trusted plugins share one copy, and each of the others has a masked one."""
    copy = None if reader.current.is_trusted else reader.current.name
    state: dict[str, Any] = vars(holder).setdefault("_own_vars", {}).setdefault(copy, {})
    if not state:
        state["values"] = as_loaded(reader.ask_variables("own-variables", kind=kind, owner=owner))
        watch = changes.Watch(subject, lambda: state["values"], None if kind == "extra" else kind, owner)
        state["watch"] = watch.keep((copy, kind, None if kind == "play" else owner))
    state["watch"].touch()
    return state


def refuse(subject: str, method: str) -> Any:
    return lambda *_, **__: changes.found.append({"refused": f"calls {method} of {subject}"})


def asked(question: str, field: str, make: Any) -> Any:
    return property(lambda self: [make(name) for name in ask(question, name=self.name)[field]], lambda *_: None)


@functools.cache
def host_named(name: str) -> Any:
    made = Host(name)
    made._is_built = True
    return made


@functools.cache
def group_named(name: str) -> Any:
    made = Group(name)
    made._is_built = True
    return made


class Host(host.Host):
    vars = Variables("host")
    groups = asked("host", "groups", group_named)
    add_group = refuse("a host", "add_group")
    remove_group = refuse("a host", "remove_group")


class Group(group.Group):
    vars = Variables("group")
    hosts = asked("group", "hosts", host_named)
    child_groups = asked("group", "children", group_named)
    add_host = refuse("a group", "add_host")
    remove_host = refuse("a group", "remove_host")
    add_child_group = refuse("a group", "add_child_group")

    def get_hosts(self) -> list[Any]:
        return [host_named(name) for name in ask("group", name=self.name)["members"]]

    @property
    def priority(self) -> Any:
        return ask("group", name=self.name)["priority"]

    @priority.setter
    def priority(self, value: int) -> None:
        if hasattr(self, "_is_built"):
            changes.found.append({"kind": "priority", "owner": self.name, "name": "priority", "value": int(value)})


class Manager:
    subject = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith(CHANGING):
            return refuse(self.subject, name)
        raise AttributeError(f"under runner, {self.subject} has no {name}")


class InventoryManager(Manager):
    subject = "the inventory"

    def __init__(self, sources: list[str]) -> None:
        self._sources = sources
        self._inventory = self

    @property
    def hosts(self) -> dict[str, Any]:
        return {name: host_named(name) for name in ask("group", name="all")["members"]}

    @property
    def groups(self) -> dict[str, Any]:
        return {name: group_named(name) for name in ask("groups")}

    def get_groups_dict(self) -> Any:
        return ask("groups")

    def list_groups(self) -> list[str]:
        return sorted(ask("groups"))

    def get_host(self, name: str) -> Any:
        return host_named(name) if ask("host", name=name)["exists"] else None

    def get_hosts(self, pattern: Any = "all", ignore_limits: bool = False, *_: Any, **__: Any) -> list[Any]:
        return [host_named(name) for name in ask("match", pattern=pattern, limited=not ignore_limits)]

    list_hosts = get_hosts


class VariableManager(Manager):
    subject = "the variable manager"

    def __init__(self, inventory: InventoryManager, loader: Any) -> None:
        self._inventory, self._loader = inventory, loader
        self.current_play = 0

    def get_vars(self, play: Any = None, host: Any = None, *_: Any, **__: Any) -> Any:
        view = reader.ask_variables("variables", play=play._id if play else self.current_play, host=host and host.name)
        return View(view, lambda name: as_loaded(view[name]))

    @property
    def extra_vars(self) -> Any:
        return own_variables(self, "the extra variables", "extra", None)["values"]

    @extra_vars.setter
    def extra_vars(self, value: Any) -> None:
        own_variables(self, "the extra variables", "extra", None)["values"] = value

    _extra_vars = extra_vars
