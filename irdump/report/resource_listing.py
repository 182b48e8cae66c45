"""Who uses each resource, as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import attrs

from irdump.analysis.resources.usage import Resource, ResourceUser
from irdump.errors import counted, printable


def resources_as_json(file: str, resources: Sequence[Resource]) -> dict[str, object]:
    used = [attrs.asdict(resource) for resource in resources if resource.users]
    unused = [attrs.asdict(resource) for resource in resources if not resource.users]
    return {"file": file, "resources": used, "unused": unused}


def resource_lines(resources: Sequence[Resource], *, all_kinds: bool) -> Iterator[str]:
    if not resources:
        yield "no resources\n" if all_kinds else "no stacks or tensor arrays; --all covers the rest\n"
    for resource in resources:
        summary = counted(len(resource.users), "user") if resource.users else "unused"
        yield f"{resource.kind} {_described(resource)}: {summary}\n"
        yield from (f"  {user.access:<7} {_described(user)}\n" for user in resource.users)


def _described(node: Resource | ResourceUser) -> str:
    return printable(f"{node.node} ({node.op})" + ("" if node.function is None else f" in @{node.function}"))
