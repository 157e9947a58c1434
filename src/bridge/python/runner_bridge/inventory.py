"""Inventory plugins, whose findings are given as an inventory script would print them."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.plugins.loader import inventory_loader

from .runtime import make_loader


def read_inventory(name: str, path: str) -> dict[str, Any]:
    plugin = inventory_loader.get(name)
    if plugin is None:
        raise AnsibleError("it could not be loaded")
    if not plugin.verify_file(path):
        raise AnsibleError(f"it does not accept {path}: most plugins want a file name with a certain ending")
    data = InventoryData()
    plugin.parse(data, make_loader(os.getcwd()), path, cache=True)
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    data.reconcile_inventory()

    listing = {group_name: describe_group(group) for group_name, group in data.groups.items()}
    ours = ("inventory_file", "inventory_dir")
    hostvars = {host.name: {k: v for k, v in host.vars.items() if k not in ours} for host in data.hosts.values()}
    return {**listing, "_meta": {"hostvars": hostvars}}


def describe_group(group: Any) -> dict[str, Any]:
    priority = {} if group.priority == 1 else {"ansible_group_priority": group.priority}
    return {
        "hosts": [host.name for host in group.hosts],
        "children": [child.name for child in group.child_groups],
        "vars": {**group.vars, **priority},
    }
