"""Which later changes a failing check's output points at."""

import re

from mergewright_carve.plan.draft import facts, outline
from mergewright_carve.plan.draft.facts import Role
from mergewright_carve.plan.draft.groups import Group


def named_in(output: str, among: set[Group]) -> set[Group]:
    """By the best kind of clue that there is: a name in quotes, a failing test, or any name."""
    text = output.encode()
    quoted = set(re.findall(rb"['`](\w+)['`]", text))
    mentioned = outline.names([text])
    return (
        {group for group in among if quoted & _new_names(group)}
        or {group for group in among if mentioned & _changed_tests(group)}
        or {group for group in among if mentioned & _new_names(group)}
    )


def _changed_tests(group: Group) -> set[bytes]:
    """The tests that it changes or removes. One that fails is likely just out of date."""
    names = set[bytes]()
    for member in group.members:
        if member.role is Role.TEST:
            names |= {*member.inside, *member.undefines} - member.defines.keys()
    return {name for name in names if name.lower().startswith(b"test")}


def _new_names(group: Group) -> set[bytes]:
    """What a failure would call missing: its definitions, its modules, and what it imports."""
    names = set[bytes]()
    for member in group.members:
        file = member.file
        names.update(member.defines)
        if file.is_new or file.is_renamed:
            names.add(facts.module(file))
        if member.is_import and file.old_lines:
            names |= member.added_names - outline.names(file.old_lines)
    return names
