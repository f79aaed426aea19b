"""Keywords into C structs, and C structs into dataclasses. A field's C type decides how."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar, cast, get_type_hints

from ._native import CData, StrPath, choices_of, ffi, lib, new_text, text_at
from .errors import OptionError

T = TypeVar("T")

# Marks an option whose 0 the library would take for "the default".
ABOVE_ZERO = object()


@cache
def fields_of(ctype: CData) -> dict[str, CData]:
    return {name: field.type for name, field in ctype.fields}


@cache
def hints_of(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def paths_of(name: str, hint: Any) -> list[str]:
    """The fields that an option sets: those that its annotation names, or else its namesake."""
    marks = getattr(hint, "__metadata__", ())
    return next((mark.split() for mark in marks if isinstance(mark, str)), [name])


def check_names(options: Mapping[str, object], kind: type) -> None:
    for name in options:
        if name not in hints_of(kind):
            import difflib

            close = difflib.get_close_matches(name, hints_of(kind), 1)
            advice = f"did you mean {close[0]!r}?" if close else f"see pith.options.{kind.__name__}"
            raise TypeError(f"unexpected keyword argument {name!r}; {advice}")


def _choose(ctype: CData, value: str) -> int:
    choices = choices_of(ctype)
    if value not in choices:
        raise ValueError(f"give one of {', '.join(map(repr, choices))}")
    return choices[value]


class Struct:
    """A zeroed C struct, which is the defaults. It keeps alive what its fields point at."""

    def __init__(self, ctype: str, **fields: object) -> None:
        self.pointer = ffi.new(f"{ctype} *")
        self._kept: list[CData] = []
        for name, value in fields.items():
            self._set(name, [name], value)

    def fill(self, kind: type, options: Mapping[str, Any], within: str = "") -> "Struct":
        """Sets those of `options` that the TypedDict `kind` has, in the member `within`."""
        hints = hints_of(kind)
        for name, value in options.items():
            if name in hints:
                paths = [f"{within}.{path}".lstrip(".") for path in paths_of(name, hints[name])]
                self._set(
                    name, paths, value, ABOVE_ZERO in getattr(hints[name], "__metadata__", ())
                )
        return self

    def _set(self, option: str, paths: list[str], value: Any, above_zero: bool = False) -> None:
        """Several fields take a value each, or one for all."""
        if value is None or not paths:
            return
        several = len(paths) > 1 and isinstance(value, Iterable)
        values = list(value) if several else [value] * len(paths)
        try:
            if len(values) != len(paths):
                raise ValueError(f"give {len(paths)} numbers")
            if above_zero and not all(number > 0 for number in values):
                raise ValueError("give a number above 0, or leave it out")
            for path, item in zip(paths, values, strict=True):
                self._set_field(path, item)
        except TypeError as error:
            raise TypeError(f"{option}={value!r}: {error}") from None
        except (ValueError, OverflowError) as error:
            raise OptionError(f"{option}={value!r}: {error}") from None

    def _set_field(self, path: str, value: Any) -> None:
        *members, name = path.split(".")
        struct = self.pointer[0]
        for member in members:
            struct = getattr(struct, member)
        ctype = fields_of(ffi.typeof(struct))[name]
        if ctype.cname == "pith_graph_kind":
            self._set_graph(struct, value)
        else:
            setattr(struct, name, self._convert(ctype, value))

    def _set_graph(self, wiring: CData, value: Any) -> None:
        if isinstance(value, tuple | list):
            wiring.graph = lib.PITH_GRAPH_CORE_PERIPHERY
            wiring.nodes, wiring.core = value
        elif isinstance(value, str) and value == "dense":
            wiring.graph = lib.PITH_GRAPH_DENSE
        else:
            wiring.graph = lib.PITH_GRAPH_FILE
            wiring.file.path = self._keep(new_text(value))

    def _convert(self, ctype: CData, value: Any) -> Any:
        if ctype.kind == "enum":
            return _choose(ctype, value)
        match ctype.cname:
            case "_Bool":
                return bool(value)
            case "char *":
                return self._keep(new_text(value))
            case "char * *":
                return self.texts(value)
            case "pith_optional":
                return {"given": True, "value": value}
            case "pith_holdout" if isinstance(value, str | os.PathLike):
                return {"path": self._keep(new_text(value))}
            case "pith_holdout":
                return {"fraction": {"given": True, "value": value}}
        return self._keep(value)

    def texts(self, texts: Iterable[StrPath]) -> CData:
        return self._keep(ffi.new("char *[]", self._keep([new_text(text) for text in texts])))

    def _keep(self, value: T) -> T:
        self._kept.append(value)
        return value


def read(kind: type[T], struct: CData, **given: object) -> T:
    """The dataclass `kind`, with each field that is not given from its namesake in the struct."""
    ctypes, hints = fields_of(ffi.typeof(struct)), hints_of(cast(type, kind))
    for name in hints.keys() - given.keys():
        given[name] = _read_field(hints[name], ctypes[name], getattr(struct, name))
    return kind(**given)


def _read_field(hint: Any, ctype: CData, value: CData) -> object:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return read(hint, value)
    if ctype.kind == "enum":
        return next(name for name, constant in choices_of(ctype).items() if constant == value)
    if ctype.cname == "char *":
        return text_at(value) if value else None
    if ctype.cname == "pith_interval":
        return value.low, value.high
    return tuple(value) if ctype.kind == "array" else value
