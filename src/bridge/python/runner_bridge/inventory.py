"""Inventory plugins, whose findings are given as an inventory script would print them."""

from __future__ import annotations

import copy
import os
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.plugins.loader import inventory_loader
from ansible.utils.vars import load_extra_vars

from .runtime import make_loader


def read_inventory(
    name: str, written: str, path: str, earlier: dict[str, Any], extra: dict[str, Any]
) -> dict[str, Any]:
    # Ansible keeps the variables of its command line here once it has read them.
    load_extra_vars.extra_vars = extra
    plugin = inventory_loader.get(name)
    if plugin is None:
        raise AnsibleError("it could not be loaded")
    # A plugin refuses a file that does not have one of these names, and it was loaded by its full one.
    plugin._redirected_names = [*getattr(plugin, "_redirected_names", []), written]
    if not plugin.verify_file(path):
        raise AnsibleError(f"it does not accept {path}: most plugins want a file name with a certain ending")
    data = inventory_of(copy.deepcopy(earlier))
    plugin.parse(data, make_loader(os.getcwd()), path, cache=True)
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    data.reconcile_inventory()

    listing = {key: describe_group(group, earlier["groups"].get(key, {})) for key, group in data.groups.items()}
    # Reconciling has put these under `all`, where a later source may not want them.
    listing["all"]["children"] = [key for key in listing["all"]["children"] if key not in earlier["groups"]]
    hostvars = {key: changes(host.vars, earlier["hosts"].get(key, {})) for key, host in data.hosts.items()}
    for variables in hostvars.values():
        for ours in ("inventory_file", "inventory_dir"):
            variables.pop(ours, None)
    return {**listing, "_meta": {"hostvars": hostvars}}


def inventory_of(earlier: dict[str, Any]) -> Any:
    data = InventoryData()
    for name, variables in earlier["hosts"].items():
        data.add_host(name)
        data.hosts[name].vars.update(variables)
    groups = {name: data.groups[data.add_group(name)] for name in earlier["groups"]}
    for name, described in earlier["groups"].items():
        groups[name].vars.update(described["vars"])
        for child in described["children"]:
            groups[name].add_child_group(groups[child])
        for host in described["hosts"]:
            groups[name].add_host(data.hosts[host])
    return data


def changes(now: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    """An earlier source's values must stay its own, since a plugin's are never rendered."""
    return {key: value for key, value in now.items() if key not in before or before[key] != value}


def describe_group(group: Any, before: dict[str, Any]) -> dict[str, Any]:
    priority = {} if group.priority == 1 else {"ansible_group_priority": group.priority}
    return {
        "hosts": [host.name for host in group.hosts],
        "children": [child.name for child in group.child_groups],
        "vars": {**changes(group.vars, before.get("vars", {})), **priority},
    }
