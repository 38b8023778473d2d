"""Write the view's TypeScript types from the declarations in Python. With --check, fail if they are out of date."""

import inspect
import json
import sys
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, is_typeddict

from embedding_widget._scene import style
from embedding_widget._view import protocol
from embedding_widget._view.messages import REQUESTS, fields_of

TARGET = Path(__file__).parents[1] / "js/src/protocol/generated.ts"
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", bytes: "DataView", object: "unknown"}
PLAIN |= {None: "null", NoneType: "null"}
PUBLIC = {name: value for name, value in vars(protocol).items() if not name.startswith("_")}
ALIASES = {name: value for name, value in PUBLIC.items() if get_origin(value)}


def spelled(declared, *, by_alias=True) -> str:
    origin, arguments = get_origin(declared), get_args(declared)
    if by_alias and (names := [name for name, value in ALIASES.items() if value == declared]):
        return names[0]
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (Union, UnionType):
        return " | ".join(map(spelled, arguments))
    if origin is list:
        item = spelled(arguments[0])
        return f"({item})[]" if " | " in item else f"{item}[]"
    if origin is tuple:
        return f"[{', '.join(map(spelled, arguments))}]"
    if origin is dict:
        return f"Partial<Record<string, {spelled(arguments[1])}>>"
    return declared.__name__ if is_typeddict(declared) else PLAIN[declared]


def members(fields, optional) -> list[str]:
    return [f"{name}{'?' * (name in optional)}: {spelled(declared)}" for name, declared in fields.items()]


def interface(name, lines, doc=None) -> str:
    comment = f"/** {inspect.cleandoc(doc)} */\n" if doc else ""
    return f"{comment}export interface {name} {{\n" + "".join(f"  {line};\n" for line in lines) + "}"


def typescript() -> str:
    import_module("embedding_widget._jupyter.widget")  # Its handlers declare the requests.
    requests = dict(sorted(REQUESTS.items()))
    shapes = ["; ".join([f'type: "{name}"', *members(each.fields, each.optional)]) for name, each in requests.items()]
    blocks = [
        "// Written by `make generated` from src/embedding_widget/_view/. Do not edit it.",
        *(f"export type {name} = {spelled(value, by_alias=False)};" for name, value in ALIASES.items()),
        *(
            interface(name, members(fields_of(value), value.__optional_keys__), value.__doc__)
            for name, value in PUBLIC.items()
            if is_typeddict(value)
        ),
        "export type Request =" + "".join(f"\n  | {{ {shape} }}" for shape in shapes) + ";",
        interface("Results", [f"{name}: {spelled(each.result)}" for name, each in requests.items()]),
        "export const KINDS = {\n"
        + "".join(f'  {name}: "{each.kind}",\n' for name, each in requests.items())
        + "} as const;",
        "// These say how points and names are drawn. _scene/style.py explains them.\n"
        + "\n".join(
            f"export const {name} = {json.dumps(value, ensure_ascii=False)};"
            for name, value in vars(style).items()
            if name.isupper() and isinstance(value, int | float | str)
        ),
    ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_text(typescript(), encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != typescript():
        sys.exit(f"{TARGET.name} is out of date. Run `make generated`, and commit it.")
