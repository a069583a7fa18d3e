"""Registering functions for layer types by decorator, and importing the modules that do so."""

from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import Generic, TypeVar

from params.net.layer import Layer

Function = TypeVar("Function", bound=Callable[..., object])


class Hook(Generic[Function]):
    """An optional function per layer type. `@hook(type_name)` registers it, `hook.of(layer)` finds it."""

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}

    def __call__(self, *type_names: str) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            for name in type_names:
                if self.functions.setdefault(name, function) is not function:
                    raise ValueError(f"{name} already has this hook: {self.functions[name]!r}")
            return function

        return register

    def of(self, layer: Layer) -> Function | None:
        return self.functions.get(layer.type_name)


def import_modules(package: str, path: Iterable[str]) -> None:
    """Import every module of a package, so that a new file registers itself without being listed."""
    for module in iter_modules(path):
        import_module(f"{package}.{module.name}")
