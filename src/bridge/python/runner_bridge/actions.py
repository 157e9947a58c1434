"""Action plugins. Each call has a process of its own, as under Ansible, and reaches its host through runner."""

from __future__ import annotations

import inspect
import os
import shlex
from typing import Any

from ansible.errors import AnsibleAction, AnsibleActionSkip, AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins import loader as plugins
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase

from .ara_client import lend_client
from .channel import ask
from .runtime import make_templar, report_sops

load_action = plugins.action_loader.get

# By layer, the variables that the action has registered. That of `register` is the highest.
registered: dict[int, dict[str, Any]] = {}
REGISTER_VARS = 4


class Connection(ConnectionBase):
    """runner's shell on the host: that of the `become` user, unless a command is not `sudoable`."""

    transport = "ssh"
    has_pipelining = True

    def _connect(self) -> Connection:
        return self

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        rc, stdout, stderr = ask("command", text=cmd, stdin=in_data or b"", become=bool(sudoable))
        return rc, stdout, stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        ask("put", source=os.path.abspath(os.fsdecode(in_path)), target=os.fsdecode(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        ask("fetch", source=os.fsdecode(in_path), target=os.path.abspath(os.fsdecode(out_path)))

    def reset(self) -> None:
        ask("disconnect")

    def close(self) -> None:
        pass


class NativeAction(ActionBase):
    """One of runner's modules, for a plugin that hands its work on to `copy` or the like."""

    def run(self, tmp: None = None, task_vars: Any = None) -> Any:
        return ask("action", name=self.native_name, args=self._task.args)


def get_action(name: str, *args: Any, **kwargs: Any) -> Any:
    task = kwargs.get("task")
    if task is None or not ask("is-native", name=name, check=bool(task.check_mode)):
        return load_action(name, *args, **kwargs)
    kwargs.pop("collection_list", None)
    action = NativeAction(*args, **kwargs)
    action.native_name = name
    return action


def execute_module(self: Any, module_name: str | None = None, module_args: Any = None, *_: Any, **more: Any) -> Any:
    return ask(
        "module",
        name=module_name or self._task.action,
        args=self._task.args if module_args is None else module_args,
        check=bool(self._task.check_mode),
        lenient=more.get("ignore_unknown_opts", False),
    )


def execute_command(
    self: Any,
    cmd: str,
    sudoable: bool = True,
    in_data: bytes | None = None,
    executable: str | None = None,
    encoding_errors: str | None = None,
    chdir: str | None = None,
) -> dict[str, Any]:
    if executable:
        cmd = f"{executable} -c {shlex.quote(cmd)}"
    rc, *streams = self._connection.exec_command(f"cd {chdir} && {cmd}" if chdir else cmd, in_data, sudoable)
    out, err = (stream.decode(errors="replace") for stream in streams)
    return {"rc": rc, "stdout": out, "stdout_lines": out.splitlines(), "stderr": err, "stderr_lines": err.splitlines()}


def make_folder(self: Any, remote_user: str | None = None) -> Any:
    self._connection._shell.tmpdir = ask("folder")
    self._cleanup_remote_tmp = True
    return self._connection._shell.tmpdir


def remove_folder(self: Any, tmp_path: str | None, force: bool = False) -> None:
    if tmp_path and tmp_path == self._connection._shell.tmpdir:
        self._connection.exec_command(f"rm -rf -- {shlex.quote(tmp_path)}")
        self._connection._shell.tmpdir = None


def register_host_variables(self: Any, variables: dict[str, Any], layer: int = REGISTER_VARS) -> None:
    registered[layer] = variables


def add_host(self: Any, host_name: str, *, host_vars: Any = None, parent_group_names: Any = None) -> bool:
    """The inventory changes when the action ends, so whether that is a change is read from the variables."""
    variables, values, groups = ask("scope")["variables"], host_vars or {}, parent_group_names or []
    ask("edit-inventory", add_host={"host_name": host_name, "host_vars": values, "groups": groups})
    if any(host_name not in variables["groups"].get(group, ()) for group in ("all", *groups)):
        return True
    known = variables["hostvars"][host_name]
    return any(name not in known or known[name] != value for name, value in values.items())


def add_group(self: Any, group_name: str, *, parent_group_names: Any = None) -> bool:
    variables, parents = ask("scope")["variables"], parent_group_names or []
    ask("edit-inventory", add_group=group_name, parent_groups=parents)
    return any(group not in ("all", *variables["group_names"]) for group in (group_name, *parents))


def as_become_user(method: Any) -> Any:
    """Files that a plugin transfers belong to the `become` user, so the login user cannot set their permissions."""
    signature = inspect.signature(method)

    def call(*args: Any, **kwargs: Any) -> Any:
        return method(**{**signature.bind(*args, **kwargs).arguments, "sudoable": True})

    return call


def redirect_to_runner() -> None:
    """Plugins make further actions of their own, so this has to be done to the class."""
    ActionBase._execute_module = execute_module
    ActionBase._low_level_execute_command = execute_command
    ActionBase._make_tmp_path = make_folder
    ActionBase._remove_tmp_path = remove_folder
    for name in ("_remote_chmod", "_remote_chown", "_remote_chgrp", "_remote_set_user_facl"):
        setattr(ActionBase, name, as_become_user(getattr(ActionBase, name)))
    if hasattr(ActionBase, "register_host_variables"):
        ActionBase.register_host_variables = register_host_variables
    if hasattr(ActionBase, "add_host"):
        ActionBase.add_host, ActionBase.add_group = add_host, add_group
    plugins.action_loader.get = get_action


def preload(name: str) -> None:
    if load_action(name, class_only=True) is None:
        raise AnsibleError("it could not be loaded")
    report_sops()
    plugins.shell_loader.get("sh")


def status_of(outcome: AnsibleAction) -> dict[str, bool]:
    """Since ansible-core 2.21, the exception's class says how the task ended, and its `result` does not."""
    if isinstance(outcome, AnsibleActionSkip):
        return {"skipped": True}
    return {} if getattr(outcome, "omit_failed_key", True) else {"failed": True}


def run_action(name: str, keywords: dict[str, Any], connection: dict[str, Any], search_path: list[str]) -> Any:
    redirect_to_runner()
    scope = ask("scope")
    templar, loader = make_templar(**scope)
    task, context = Task(), PlayContext()
    task.set_loader(loader)
    Task.get_search_path = lambda _: search_path
    for keyword, value in keywords.items():
        setattr(task, keyword, value)
    for setting, value in {**connection, **{k: keywords[k] for k in ("check_mode", "diff", "no_log")}}.items():
        setattr(context, setting, value)
    link = Connection(context, None)
    link.transport = link._load_name = connection["connection"]
    link._shell.set_options()
    lend_client(load_action(name, class_only=True), task)
    action = load_action(
        name,
        task=task,
        connection=link,
        play_context=context,
        loader=loader,
        templar=templar,
        shared_loader_obj=plugins,
    )
    try:
        result = action.run(task_vars=scope["variables"])
        for layer, variables in sorted(registered.items()):
            ask("register", layer=getattr(layer, "name", ""), variables=variables)
        return result
    except AnsibleAction as outcome:
        return {"msg": outcome.message, **outcome.result, **status_of(outcome)}
    finally:
        action.cleanup()
        loader.cleanup_all_tmp_files()
