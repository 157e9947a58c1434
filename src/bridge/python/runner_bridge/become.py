"""Become plugins. They spell a command and recognise its prompts; runner starts it and types the password."""

from __future__ import annotations

from typing import Any

from ansible.plugins import loader as plugins


def configured(name: str, keywords: dict[str, Any], variables: dict[str, Any]) -> Any:
    plugin = plugins.become_loader.get(name)
    plugin.set_options(task_keys=keywords, var_options=variables)
    return plugin


def settle(**request: Any) -> dict[str, Any]:
    plugin = configured(**request)
    return {
        "user": plugin.get_option("become_user"),
        "password": plugin.get_option("become_pass"),
        "needs_terminal": bool(plugin.require_tty),
    }


def build(command: str, executable: str, user: str | None, **request: Any) -> dict[str, Any]:
    plugin = configured(**request)
    if user is not None:
        plugin.set_option("become_user", user)
    shell = plugins.shell_loader.get("sh")
    shell.executable = executable
    return {"command": plugin.build_become_command(command, shell), "prompt": plugin.prompt}


def recognise(said: bytes, prompt: Any, **request: Any) -> str | None:
    plugin = configured(**request)
    # Some plugins set up how they know a prompt only as they build a command, and a prompt may be new each time.
    plugin.build_become_command("true", plugins.shell_loader.get("sh"))
    plugin.prompt = prompt
    if plugin.check_incorrect_password(said):
        return "incorrect"
    if plugin.check_missing_password(said):
        return "missing"
    return "prompt" if any(map(plugin.check_password_prompt, [said, *said.splitlines()[-1:]])) else None
