"""Filters, tests and lookups."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Iterator
from typing import Any, Callable

from ansible.errors import AnsibleError
from ansible.plugins import loader as plugins
from jinja2 import pass_context

from .channel import ask
from .runtime import make_templar, report_sops
from .values import as_template

Function = Callable[..., Any]


@functools.cache
def functions_in(kind: str, path: str) -> dict[str, Function]:
    """What one of the project's own files defines."""
    name = f"ansible.plugins.{kind}.own_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    holder = getattr(module, f"{kind.title()}Module", None)
    return dict(getattr(holder(), f"{kind}s")()) if holder else {}


def locate(kind: str, name: str, paths: list[str]) -> dict[str, Any]:
    """The first of the files that defines the name, and what was wrong with those that could not be loaded."""
    faults: list[str] = []
    for path in paths:
        try:
            if name in functions_in(kind, path):
                return {"path": path, "faults": faults}
        except Exception as error:
            faults.append(f"{path} could not be loaded: {type(error).__name__}: {error}")
    return {"path": None, "faults": faults}


@functools.cache
def installed(kind: str, name: str) -> Any:
    plugin = getattr(plugins, f"{kind}_loader").get(name)
    if plugin is None:
        raise AnsibleError(f"its collection has no such {kind}")
    report_sops()
    return plugin.j2_function


def apply(kind: str, name: str, path: str | None, args: list[Any], options: dict[str, Any]) -> Any:
    function = functions_in(kind, path)[name] if path else installed(kind, name)
    wanted = getattr(function, "jinja_pass_arg", None)
    if wanted is None:
        return function(*args, **options)
    results, errors = [], []

    @pass_context
    def call(context: Any, _: Any) -> str:
        first = {"context": context, "eval_context": context.eval_ctx, "environment": context.environment}[wanted.name]
        try:
            result = function(first, *args, **options)
            results.append(list(result) if isinstance(result, Iterator) else result)
        except Exception as error:
            # Ansible would report it under the name of this wrapper.
            errors.append(error)
        return ""

    # A context is only complete in the middle of a render.
    templar, _ = make_templar(**ask("scope"))
    templar.environment.filters["runner_call"] = call
    templar.template(as_template("{{ 0 | runner_call }}"))
    if errors:
        raise errors[0]
    return results[0]


def lookup(name: str, terms: list[Any], options: dict[str, Any], subfolder: str | None) -> Any:
    scope = ask("scope")
    templar, loader = make_templar(**scope)
    plugin = plugins.lookup_loader.get(name, loader=loader, templar=templar)
    if plugin is None:
        raise AnsibleError("it could not be loaded")
    report_sops()
    if subfolder:
        plugin._subdir = subfolder
    return plugin.run(terms, variables=scope["variables"], **options)
