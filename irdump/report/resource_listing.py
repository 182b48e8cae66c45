"""Who uses each resource, as text and as JSON: in full, or with the users that resources share in groups."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from irdump.analysis.resources.groups import GroupedUsage, ResourceUser, UserGroup
from irdump.analysis.resources.usage import Resource, resource_of
from irdump.errors import counted, printable


def resources_as_json(file: str, resources: Sequence[Resource]) -> dict[str, object]:
    used = [attrs.asdict(resource) for resource in resources if resource.users]
    unused = [attrs.asdict(resource) for resource in resources if not resource.users]
    return {"file": file, "resources": used, "unused": unused}


def grouped_as_json(file: str, usage: GroupedUsage) -> dict[str, object]:
    numbers = _numbers(usage)
    used: list[object] = []
    unused: list[object] = []
    for source in usage.sources:
        fields = attrs.asdict(resource_of(source, source.group.in_order()))
        (used if source.group.size else unused).append({**fields, "groups": _included(source.group, numbers)})
    groups = [
        {"users": list(map(attrs.asdict, group.in_order())), "groups": _included(group, numbers)} for group in numbers
    ]
    return {"file": file, "grouped": True, "resources": used, "unused": unused, "groups": groups}


def resource_lines(resources: Sequence[Resource], *, all_kinds: bool) -> Iterator[str]:
    if not resources:
        yield "no resources\n" if all_kinds else "no stacks or tensor arrays; --all covers the rest\n"
    for resource in resources:
        yield from _section(_title(resource), resource.users)


def grouped_lines(usage: GroupedUsage) -> Iterator[str]:
    numbers = _numbers(usage)
    for source in usage.sources:
        resource = resource_of(source, source.group.in_order())
        yield from _section(_title(resource), resource.users, _included(source.group, numbers))
    for group, number in numbers.items():
        yield from _section(f"group {number}", group.in_order(), _included(group, numbers))


def _numbers(usage: GroupedUsage) -> dict[UserGroup, int]:
    return {group: number for number, group in enumerate(usage.shared)}


def _included(group: UserGroup, numbers: Mapping[UserGroup, int]) -> list[int]:
    return sorted(numbers[included] for included in group.includes)


def _section(title: str, users: Sequence[ResourceUser], included: Iterable[int] = ()) -> Iterator[str]:
    summaries = [counted(len(users), "user")] if users else []
    if groups := ", ".join(f"group {number}" for number in included):
        summaries.append(f"the users of {groups}")
    yield f"{title}: {', and '.join(summaries) or 'unused'}\n"
    yield from (f"  {user.access:<7} {_described(user)}\n" for user in users)


def _title(resource: Resource) -> str:
    return f"{resource.kind} {_described(resource)}"


def _described(node: Resource | ResourceUser) -> str:
    return printable(f"{node.node} ({node.op})" + ("" if node.function is None else f" in @{node.function}"))
