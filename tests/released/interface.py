"""The public names, signatures, flags and routes as plain data, and what one lacks of another.

`interface.json` came from commit 8b5b5f4:

    PYTHONPATH=../released/src python tests/released/interface.py > tests/released/interface.json
"""

import inspect
import json
import pkgutil
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import typer.main
from pydantic import BaseModel

import blobsmith
from blobsmith import beta, cli, diffusion
from blobsmith.studio.app import make_app
from blobsmith.studio.library import Library
from blobsmith.studio.workspace import Models

DOCUMENTED = ["blobs.fields", "blobs.picture"]
DOCUMENTED += [f"diffusion.{found.name}" for found in pkgutil.iter_modules(diffusion.__path__)]


def describe():
    modules = [found.name for found in pkgutil.walk_packages(blobsmith.__path__, "blobsmith.")]
    return {
        "modules": [name for name in modules if name != "blobsmith.__main__"],
        "python": {name: _described(value) for name, value in _public_names().items()},
        "commands": _commands(typer.main.get_command(cli.app), "blobsmith"),
        "http": _routes(),
    }


def breaks(released, present):
    """All that would stop a program written against `released`. Optional additions don't."""
    found = []
    for part in ("python", "commands", "http"):
        found += _breaks(released[part], present[part], part)
    return found


def _breaks(old, new, where):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [f"{where} was {old!r}, and is {new!r}"]
    found = []
    for key in sorted(old.keys() - {"must"}):
        inner = f"{where} / {key}"
        found += _breaks(old[key], new[key], inner) if key in new else [f"{inner} is gone"]
    for key, entry in new.items():
        if isinstance(entry, dict) and entry.get("must") and not old.get(key, {}).get("must"):
            found.append(f"{where} / {key} is now required")
    return found


def _public_names():
    names = {f"blobsmith.{name}": getattr(blobsmith, name) for name in blobsmith.__all__}
    names |= {f"blobsmith.beta.{name}": getattr(beta, name) for name in beta.__all__}
    for module in (import_module(f"blobsmith.{name}") for name in DOCUMENTED):
        for name, value in vars(module).items():
            if getattr(value, "__module__", None) == module.__name__ and name[0] != "_":
                names[f"{module.__name__}.{name}"] = value
    for path in (
        "blobsmith.cli.main",
        "blobsmith.training.loop.train",
        "blobsmith.training.settings.Optimisation",
        "blobsmith.beta.TableFitting",  # Their fields are the keywords of `fit`.
        "blobsmith.beta.ImageFitting",
    ):
        names[path] = pkgutil.resolve_name(path)
    return names


def _described(value):
    if not inspect.isclass(value):
        return _signature(value)
    ours = [base for base in reversed(value.__mro__) if base.__module__.startswith("blobsmith")]
    members = {name: one for base in ours for name, one in vars(base).items() if name[0] != "_"}
    members.pop("model_config", None)
    if issubclass(value, BaseModel):
        call = {name: _field(field) for name, field in value.model_fields.items()}
    else:
        call = {} if issubclass(value, Exception) else _signature(value)
    return {"()": call} | {name: _member(value, name, one) for name, one in members.items()}


def _member(owner, name, member):
    is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
    return _signature(getattr(owner, name)) if is_method else {}


def _field(field):
    return {"must": True} if field.is_required() else _default(field.get_default())


def _signature(function):
    described = {}
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_required = parameter.default is parameter.empty and not is_variadic
        entry = {"must": True} if is_required else _default(parameter.default)
        is_positional = parameter.kind < parameter.VAR_POSITIONAL
        described[parameter.name] = entry | ({"place": place} if is_positional else {})
    return described


def _default(value):
    is_plain = isinstance(value, bool | int | float | str | tuple | Path)
    return {"default": str(value)} if is_plain else {"optional": True}


def _commands(command, name):
    flags, places = {}, iter(range(100))
    for parameter in command.params:
        entry = {"must": True} if parameter.required else _default(parameter.default)
        entry |= {"repeats": True} if parameter.multiple or parameter.nargs == -1 else {}
        entry |= {"switch": True} if getattr(parameter, "is_flag", False) else {}
        if parameter.param_type_name == "argument":
            flags[f"argument {next(places)}"] = entry
        else:
            flags |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], entry)
    commands = {name: flags}
    for word, below in getattr(command, "commands", {}).items():
        commands |= _commands(below, f"{name} {word}")
    return commands


def _routes():
    with TemporaryDirectory() as folder:
        spec = make_app(Library(Path(folder), Models())).openapi()
    schemas = spec["components"]["schemas"]

    def keys(schema, is_request, path=""):
        """Each key of a body, however deep, by its path."""
        schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        path += f"{schema.get('properties', {}).get('op', {}).get('const', '')}"
        found = {}
        for inner in [*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")]:
            found |= keys(inner, is_request, path) if inner else {}
        for key, inner in schema.get("properties", {}).items():
            must = {"must": True} if is_request and key in schema.get("required", ()) else {}
            found[f"{path}.{key}"] = must | keys(inner, is_request)
        return found

    def body(message, is_request):
        return {
            kind: keys(content.get("itemSchema") or content["schema"], is_request)
            for kind, content in message.get("content", {}).items()
        }

    return {
        f"{method.upper()} {path}": {
            "parameters": {
                one["name"]: {"must": one["required"]} for one in route.get("parameters", ())
            },
            "takes": body(route.get("requestBody", {}), is_request=True),
            "gives": {
                status: body(answer, is_request=False)
                for status, answer in route["responses"].items()
            },
        }
        for path, methods in spec["paths"].items()
        for method, route in methods.items()
    }


if __name__ == "__main__":
    parts = []
    for part, entries in describe().items():  # An entry to a line.
        if isinstance(entries, dict):
            lines = [f"  {json.dumps(key)}: {json.dumps(one)}" for key, one in entries.items()]
            parts.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
        else:
            parts.append(f' "{part}": {json.dumps(entries)}')
    print("{\n" + ",\n".join(parts) + "\n}")
