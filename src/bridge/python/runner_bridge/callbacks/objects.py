"""Plays, tasks and results, as instances of Ansible's classes that hold what runner has told of them."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from typing import Any

from ansible.executor import task_result
from ansible.playbook import block, handler, play, role, role_include, task, task_include

from .inventory import Variables, host_named


def fill(made: Any, told: dict[str, Any]) -> Any:
    for name, value in told["keywords"].items():
        if name in made.fattributes:
            setattr(made, name, value)
    made._uuid = str(uuid.uuid4())
    made._ds = told["keywords"]
    made._path = told["path"]
    # Its keywords already include those that it inherits.
    made._squashed = made._finalized = True
    return made


class Placed:
    _path = ""

    def get_path(self) -> str:
        return self._path


class Play(Placed, play.Play):
    vars = Variables("play")


class Role(role.Role):
    @classmethod
    def of(cls, told: dict[str, Any]) -> Any:
        made = cls()
        made._role_name, made._role_path, made._role_collection = told["name"], told["path"], told["collection"]
        return made


def make_play(told: dict[str, Any], manager: Any) -> Any:
    made = fill(Play(), told)
    made._id, made._variable_manager, made._loader = told["id"], manager, manager._loader
    made.roles = [Role.of(one) for one in told["roles"]]
    made._is_built = True
    return made


class Named(Placed):
    name: str
    _prefix = _unnamed = ""

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return self._prefix + (self.name or self._unnamed)


class Task(Named, task.Task):
    pass


class Handler(Named, handler.Handler):
    pass


class TaskInclude(Named, task_include.TaskInclude):
    pass


class IncludeRole(Named, role_include.IncludeRole):
    pass


def make_task(told: dict[str, Any], parent: Any) -> Any:
    includes = {"include_tasks": TaskInclude, "include_role": IncludeRole}
    made = fill(includes.get(told["statement"], Handler if told["handler"] else Task)(), told)
    made._parent = block.Block(play=parent)
    made._role = told["role"] and Role.of(told["role"])
    made._prefix, made._unnamed = told["prefix"], told["unnamed"]
    made._variable_manager, made._loader = parent._variable_manager, parent._loader
    # It is a plain attribute in some releases, and a property over the second name in others.
    vars(made).update(resolved_action=told["resolved"], _resolved_action=told["resolved"])
    return made


def held(name: str) -> Any:
    return property(lambda self: self.parts[name], lambda self, value: self.parts.update({name: value}))


ResultBase: Any = getattr(task_result, "CallbackTaskResult", None) or task_result.TaskResult


class Result(ResultBase):
    """Has the names of every release, since the constructor and the private parts differ between them."""

    host = _host = held("host")
    task = _task = held("task")
    result = _result = _return_data = held("result")
    task_fields = _task_fields = property(
        lambda self: {name: getattr(self.task, name) for name in self.task.fattributes}
    )
    exception = None
    warnings = deprecations = ()

    def __init__(self, host: str, source: Any, status: str, fields: dict[str, Any]) -> None:
        self.parts = {"host": host_named(host), "task": source, "result": fields}
        self.status = status

    def is_changed(self) -> bool:
        return bool(self.result.get("changed"))

    def is_failed(self) -> bool:
        return self.status == "failed"

    def is_skipped(self) -> bool:
        return self.status == "skipped"

    def is_unreachable(self) -> bool:
        return self.status == "unreachable"


def result_maker(told: dict[str, Any], source: Any, copy: Callable[[Any], Any]) -> Callable[[], Result]:
    """Each plugin gets a result of its own, since many take theirs apart."""

    def make() -> Result:
        own: Any = object.__new__(type(source))
        vars(own).update(vars(source))
        own.delegate_to = told["delegate"]
        own.args = copy(source.args if told["args"] is None else told["args"])
        own.no_log = told["result"].get("_ansible_no_log", False)
        return Result(told["host"], own, told["status"], copy(told["result"]))

    return make
