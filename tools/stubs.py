"""Write the stubs through which editors and type checkers see Tensor's methods and the top-level functions,
and the index of the op families that load on first use.

python tools/stubs.py
"""

import ast
import importlib
import inspect
import pkgutil
import subprocess
import sys
import textwrap
from pathlib import Path

import mutagrad
from mutagrad.core.registry import FUNCTIONS, MEMBERS
from mutagrad.core.xp import ARRAYS

PACKAGE = Path(mutagrad.__file__).parent
HEADER = """\
# Written by tools/stubs.py from the declarations. Do not edit.
# mypy: disable-error-code="override, misc, has-type"
import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, Unpack

import numpy as np

from mutagrad.core import devices, dtypes
from mutagrad.core.hooks import RemovableHandle
from mutagrad.core.node import Node
from mutagrad.core.shapes import Size
from mutagrad.core.tensor import Tensor
from mutagrad.ops.creation import LegacyType, Options
from mutagrad.ops.extremes import Results
from mutagrad.ops.generator import Generator
from mutagrad.ops.memory import UntypedStorage
"""
DEFERRED = """The families that load on first use: their functions, Tensor's members, and their names in `xp`.

Written by tools/stubs.py from the declarations. Do not edit.
"""
# Aliases spelt out, and built-in types that Tensor's own methods would hide.
SPELLINGS = {
    "Array": "Any",
    "DeviceLike": "devices.DeviceLike",
    "Dims": "builtins.int | Sequence[builtins.int] | None",
    "Format": "devices.memory_format",
    "Number": "dtypes.Number",
    "Operand": "Tensor | dtypes.Number",
    "Sizes": "builtins.int | Sequence[builtins.int]",
    "memory_format": "devices.memory_format",
    **{name: f"builtins.{name}" for name in ("bool", "complex", "float", "int", "type")},
}


class Respell(ast.NodeTransformer):
    def visit_Name(self, node):
        return ast.parse(SPELLINGS.get(node.id, node.id), mode="eval").body


class Text(str):
    __repr__ = str.__str__


def annotation(text):
    return Text(ast.unparse(Respell().visit(ast.parse(text, mode="eval"))))


def definition(name, function, is_method):
    signature = inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        plain = parameter.default is parameter.empty or isinstance(parameter.default, int | str | None)
        default = parameter.default if plain else Text("...")
        parameters.append(parameter.replace(annotation=annotation(parameter.annotation), default=default))
    if is_method:
        parameters[0] = parameters[0].replace(name="cls" if name == "__new__" else "self", annotation=signature.empty)
    if getattr(function, "takes_out", False):
        out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Text("Any"))
        parameters = sorted([*parameters, out], key=lambda parameter: parameter.kind)
    signature = signature.replace(parameters=parameters, return_annotation=annotation(signature.return_annotation))
    doc = inspect.cleandoc(function.__doc__ or "")
    body = textwrap.indent(f'"""{doc}\n"""' if doc and "\n" in doc else f'"""{doc}"""' if doc else "...", "    ")
    return f"def {name}{signature}:\n{body}\n"


def member(name, value):
    if isinstance(value, staticmethod):
        return (
            definition(name, value.__func__, True)
            if name == "__new__"
            else f"@staticmethod\n{definition(name, value.__func__, False)}"
        )
    if not isinstance(value, property):
        return definition(name, value, True)
    kind = annotation(inspect.signature(value.fget).return_annotation)
    setter = f"@{name}.setter\ndef {name}(self, value: {kind}) -> None: ...\n" if value.fset else ""
    return f"@property\n{definition(name, value.fget, True)}{setter}"


def top_level(name, value):
    return definition(name, value, False) if inspect.isfunction(value) else f"{name}: {type(value).__name__}\n"


def tidy(text, path):
    for command in (["check", "--quiet", "--fix-only", "--select=F401,I"], ["format", "--quiet"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--stdin-filename", str(path)]
        text = subprocess.run(ruff, input=text, capture_output=True, text=True, check=True).stdout
    return text


def deferred():
    """Import each family that is not yet loaded, and list what that declares."""
    tables, entries = (FUNCTIONS, MEMBERS, vars(ARRAYS)), []
    for family in sorted(module.name for module in pkgutil.iter_modules(mutagrad.ops.__path__)):
        before = [set(table) for table in tables]
        importlib.import_module(f"mutagrad.ops.{family}")
        added = [" ".join(sorted(table.keys() - old)) for table, old in zip(tables, before)]
        if any(added):
            texts = (" ".join(f'"{line} "\n' for line in textwrap.wrap(names, 100)) or '""' for names in added)
            entries.append(f'"{family}": ({", ".join(texts)},),\n')
    return f'"""{DEFERRED}"""\n\nFAMILIES = {{\n{"".join(entries)}}}\n'


def files():
    """The text of each file, by path. Nothing but `import mutagrad` may have run before."""
    families = deferred()
    members = "".join(member(name, value) for name, value in sorted(MEMBERS.items()))
    functions = "".join(top_level(name, value) for name, value in sorted(FUNCTIONS.items()))
    texts = {
        PACKAGE / "ops" / "deferred.py": families,
        PACKAGE / "core" / "methods.pyi": f"{HEADER}\nclass Methods:\n{textwrap.indent(members, '    ')}",
        PACKAGE / "ops" / "__init__.pyi": f"{HEADER}\n{functions}",
    }
    return {path: tidy(text, path) for path, text in texts.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
