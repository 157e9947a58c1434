"""What runner must know of a connection or become plugin before it can give it a host's variables."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins import loader as plugins


def describe_plugin(kind: str, name: str) -> dict[str, Any]:
    plugin = getattr(plugins, f"{kind}_loader").get(name, class_only=True)
    if plugin is None:
        raise AnsibleError("it could not be loaded")
    options = constants.config.get_configuration_definitions(kind, plugin._load_name)
    shell = getattr(plugin, "_shell_type", None)
    return {
        "variables": {entry["name"]: option for option, spec in options.items() for entry in spec.get("vars") or []},
        "is_posix": not getattr(plugin, "force_persistence", False) and shell not in ("powershell", "cmd"),
    }
