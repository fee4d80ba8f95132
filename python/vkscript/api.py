"""The classes of the module's objects, such as ``Buffer``. Their types are in api.pyi, which the build writes."""

from ._objects import Object, class_named
from ._session import Connection

Module = Connection


def __getattr__(name: str) -> type[Object]:
    if not name[0].isupper():
        raise AttributeError(f"vkscript has no '{name}'; vkscript.open() returns the vk module")
    return class_named(name)
