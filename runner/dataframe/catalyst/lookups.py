"""Py4J asks the JVM about each package, class and static method whenever one is named.

A replay names the same few thousands of times, so their answers are kept.
"""

from collections.abc import Callable
from typing import Any

from py4j.java_gateway import JavaClass, JavaMember, JavaPackage, JVMView

from ...patches import Patches

Lookup = Callable[[Any, str], Any]


def remember_lookups(patches: Patches) -> None:
    for kind in JVMView, JavaPackage, JavaClass:
        patches.replace(kind, __getattr__=_remembering(kind.__getattr__))


def _remembering(lookup: Lookup) -> Lookup:
    known: dict[tuple[Any, str], Any] = {}

    def remembering(owner: Any, name: str) -> Any:
        if (found := known.get((owner, name))) is None:
            found = lookup(owner, name)
            if isinstance(found, JavaPackage | JavaClass | JavaMember):  # a field may change
                known[owner, name] = found
        return found

    return remembering
