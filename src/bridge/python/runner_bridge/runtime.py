"""As much of a running Ansible as plugins expect around them."""

from __future__ import annotations

import functools
import sys
import warnings
from typing import Any

from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as plugins
from ansible.template import Templar
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

from .channel import ask
from .values import MARKS_TEMPLATES, View, as_template

vault_secrets: list[tuple[str, Any]] = []
vaults_opened = 0


def start(vaults: list[tuple[str, bytes]], verbosity: int) -> None:
    warnings.simplefilter("ignore")
    if hasattr(plugins, "init_plugin_loader"):
        plugins.init_plugin_loader()
    vault_secrets.extend((name, vault.VaultSecret(password)) for name, password in vaults)
    if hasattr(vault, "VaultSecretsContext"):
        vault.VaultSecretsContext.initialize(vault.VaultSecretsContext(vault_secrets))
    report_vaults()
    if MARKS_TEMPLATES:
        admit_views()
        trust_literals()
    display = Display()
    display.verbosity = verbosity
    display.display = lambda msg, *_, **__: ask("say", text=str(msg))
    display.warning = lambda msg, *_, **__: ask("warn", text=str(msg))
    display.error = display.warning
    # These are addressed to a plugin's author, about releases of Ansible to come.
    display.deprecated = lambda *_, **__: None


def report_vaults() -> None:
    """runner masks what a vault holds, so it must hear of those that a plugin opens itself."""
    decrypt = vault.VaultLib.decrypt_and_get_vault_id

    def reporting(*args: Any, **options: Any) -> Any:
        global vaults_opened
        opened = decrypt(*args, **options)
        vaults_opened += 1
        ask("vault", text=opened[0].decode(errors="replace"))
        return opened

    vault.VaultLib.decrypt_and_get_vault_id = reporting


def report_sops() -> None:
    """The same for what community.sops decrypts. It must follow the loading of each plugin."""
    module = sys.modules.get("ansible_collections.community.sops.plugins.module_utils.sops")
    if module is None or hasattr(module.Sops.decrypt, "__wrapped__"):
        return
    decrypt = module.Sops.decrypt

    @functools.wraps(decrypt)
    def reporting(*args: Any, **options: Any) -> Any:
        plain = decrypt(*args, **options)
        ask("vault", text=plain.decode(errors="replace") if isinstance(plain, bytes) else str(plain))
        return plain

    module.Sops.decrypt = staticmethod(reporting)


class Member:
    """A member of a view that no template has read yet."""

    def __init__(self, view: View, key: Any) -> None:
        self.view, self.key = view, key


def admit_views() -> None:
    """Since 2.19 Ansible's templates take only types that they know, and have no public way to learn another."""
    from ansible._internal._templating import _jinja_bits, _transform

    def unread(view: View) -> dict[Any, Member]:
        return {key: Member(view, key) for key in view}

    _transform._type_transform_mapping.update({View: unread, Member: lambda member: member.view[member.key]})
    flatten = _jinja_bits._flatten_and_lazify_vars
    _jinja_bits._flatten_and_lazify_vars = lambda given: flatten(unread(given) if isinstance(given, View) else given)


def trust_literals() -> None:
    """Since 2.19 a template that an older plugin spells out in its own code comes back unrendered, with no error."""
    render = Templar.template

    def template(self: Any, variable: Any, *args: Any, **options: Any) -> Any:
        is_literal = type(variable) is str and any(variable is text for text in sys._getframe(1).f_code.co_consts)
        return render(self, as_template(variable) if is_literal else variable, *args, **options)

    Templar.template = template


def search(playbook_folders: list[str], folders: dict[str, list[str]]) -> None:
    """Tells Ansible's loaders of the project's folders, by the type of plugin."""
    AnsibleCollectionConfig.playbook_paths = playbook_folders
    for kind, paths in folders.items():
        for path in paths:
            getattr(plugins, f"{kind}_loader").add_directory(path)


def make_loader(base: str) -> Any:
    loader = DataLoader()
    loader.set_basedir(base)
    loader.set_vault_secrets(vault_secrets)
    return loader


def make_templar(variables: dict[str, Any], base: str) -> tuple[Any, Any]:
    loader = make_loader(base)
    return Templar(loader=loader, variables=variables), loader
