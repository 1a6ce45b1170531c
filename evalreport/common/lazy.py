"""Computing an attribute once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class lazy(Generic[Result]):  # noqa: N801
    """`cached_property` without Python 3.11's lock, which makes threads queue even on different objects."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        result = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return result
