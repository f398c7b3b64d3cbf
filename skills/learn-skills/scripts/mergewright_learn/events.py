"""The two hosts' transcript records, as the few events that matter."""

import re
import shlex
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from mergewright.files import Json

_OPEN_CALLS = 32
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_OUTSIDE_TOOL = re.compile(r"Web(?:Fetch|Search)|mcp__(?!ide__)")
_FORGE = re.compile(
    r"\bgh(?: ++(?:-R|--repo) ++\S++| ++-\S++){0,4} ++(?:api|search|gist|repo view|(?:issue|pr)(?! create))\b"
)
_DOWNLOAD = re.compile(r"\b(?:curl|wget)[ \t]([^|;&\n]{1,2000})")
_LOOPBACK = re.compile(
    r"(?<![^\s'\"=])(?:https?://)?(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\$?\w+)?(?![\w.@:-])\S*"
)
_ADDRESS = re.compile(r"://|\w\.[a-z]{2,20}/")
_IN_A_SHELL = re.compile(r"""(?:/[\w/]+/)?(?:ba|z)?sh -l?c (?:'([^']+)'|"([^"\\]+)")""")
_SKILL_FILE = re.compile(r"skills/([\w-]+)/SKILL\.md")
_REFUSAL = re.compile(
    r"The user doesn't want|\[Request interrupted|<tool_use_error>|Permission (?:to|for) |PreToolUse"
    r"|.{0,300}(?:requires? approval|requested permissions|was blocked|has been denied)"
)
_REASON = re.compile(r"(?:reason for the rejection|the user said):\s*(.+)", re.DOTALL)
# What the host adds to a typed message, or sends in the user's name.
_INJECTED = re.compile(
    r"<([a-z]+[_-][\w-]+)[^>]{0,200}>.*?</\1>|\A\s*<[a-z]+[_-].*|\[Request interrupted[^\]]*\]", re.DOTALL
)


class EventKind(StrEnum):
    SAID = "said"  # by the user
    OK = "ok"
    FAILED = "failed"
    REFUSED = "refused"  # a command that was not allowed to run
    EDIT = "edit"
    WEB = "web"  # text from outside was read
    SKILL = "skill"  # one was loaded
    RELATED = "related"  # this conversation is a fork or a subagent of another


class Event(NamedTuple):
    kind: EventKind
    text: str = ""  # the words, the command, the path, the skill, or a conversation that this one copies
    output: str = ""
    folder: str = ""  # where the command ran; a host keeps that apart from the command


def worth_parsing(line: bytes, calls: dict[str, str]) -> bool:
    """Most bytes are file contents and the model's prose, which no event comes from."""
    if b'"tool_use_id"' in line:
        return any(call.encode(errors="replace") in line for call in calls)
    return any(mark in line for mark in (b'"user"', b'"tool_use"', b'"item_completed"', b'"session_meta"'))


def origin(record: Json) -> tuple[Any, Any]:
    """The conversation's id and its folder, where the record has them."""
    if record.get("type") == "session_meta":
        return record["payload"].get("id"), record["payload"].get("cwd")
    return record.get("sessionId"), record.get("cwd")


def identity(record: Json) -> str | None:
    """An id for the record that is the same in a resumed copy of the conversation."""
    if record.get("type") != "event_msg":
        return record.get("uuid")
    name = f"{record['payload'].get('turn_id', '')}{record['payload']['item'].get('id', '')}"
    if not name:
        return None
    # A short id is a counter, which every conversation starts again.
    return name if len(name) > 15 else f"{name}{record.get('timestamp')}"


def in_record(record: Json, calls: dict[str, str]) -> Iterator[Event]:
    """`calls` holds the shell calls that await their results."""
    kind = record.get("type")
    if kind == "assistant":
        for block in record["message"]["content"]:
            if block["type"] == "tool_use":
                yield from _tool_use(block, calls)
    elif kind == "user":
        yield from _user(record, calls)
    elif kind == "event_msg" and record["payload"]["type"] == "item_completed":
        yield from _item(record["payload"]["item"])
    elif kind == "session_meta":
        yield from (Event(EventKind.RELATED, other) for other in _related_ids(record["payload"]))


def _related_ids(meta: Json) -> Iterator[str]:
    """A subagent may name its parent only inside `source`."""
    for key, value in meta.items():
        if isinstance(value, dict) and key in ("source", "subagent", "thread_spawn"):
            yield from _related_ids(value)
        elif value and key in ("id", "session_id", "forked_from_id", "parent_thread_id"):
            yield str(value)


def _tool_use(block: Json, calls: dict[str, str]) -> Iterator[Event]:
    name, given = block["name"], block["input"]
    if name == "Bash":
        yield from _web_use(str(given["command"]))
    if name == "Bash" and not given.get("run_in_background"):
        calls[str(block["id"])] = str(given["command"])
        if len(calls) > _OPEN_CALLS:
            del calls[next(iter(calls))]
    elif name in _EDITORS:
        yield Event(EventKind.EDIT, str(given.get("file_path", "")))
    elif name == "Skill":
        yield Event(EventKind.SKILL, str(given["skill"]))
    elif _OUTSIDE_TOOL.match(name):
        yield Event(EventKind.WEB)


def _user(record: Json, calls: dict[str, str]) -> Iterator[Event]:
    content = record["message"]["content"]
    results = [] if isinstance(content, str) else [each for each in content if each["type"] == "tool_result"]
    for block in results:
        if command := calls.pop(block["tool_use_id"], None):
            yield from _result(command, block, record)
    # A subagent's prompt and a summary are a model's words.
    if not results and not any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary"))):
        yield from _said(_text(content))


def _result(command: str, block: Json, record: Json) -> Iterator[Event]:
    if not block.get("is_error"):
        yield from _ran(EventKind.OK, command, "", record)
        return
    output = _text(block.get("content") or "")
    # Since version 2 a failure states its exit code; any other error is a call that never ran.
    states_code = not str(record.get("version", "1")).startswith(("0", "1"))
    if output.startswith("Exit code ") or not (states_code or _REFUSAL.match(output)):
        yield from _ran(EventKind.FAILED, command, output, record)
        return
    yield Event(EventKind.REFUSED, command)
    if reason := _REASON.search(output):
        yield from _said(reason[1])


def _item(item: Json) -> Iterator[Event]:
    if item["type"] == "UserMessage":
        yield from _said(_text(item["content"]))
    elif item["type"] == "CommandExecution":
        command, code = item["command"], item.get("exit_code")
        if isinstance(command, list):
            command = command[2] if command[1:2] in (["-lc"], ["-c"]) else shlex.join(command)
        if code is None or str(item.get("status")).lower() == "declined":
            yield Event(EventKind.REFUSED, str(command))
        else:
            yield from _web_use(command)
            output = str(item.get("aggregated_output") or "")
            yield from _ran(EventKind.FAILED if code else EventKind.OK, command, output, item)
    elif item["type"] == "FileChange":
        for change in item["changes"]:
            yield Event(EventKind.EDIT, change if isinstance(change, str) else str(change["path"]))
    elif item["type"] in ("WebSearch", "McpToolCall"):
        yield Event(EventKind.WEB)


def _web_use(command: str) -> Iterator[Event]:
    """A download is taken to be from the web unless it names this machine, and nothing else."""
    command = command.replace("\\\n", " ")
    downloads = (_LOOPBACK.subn("", words) for words in _DOWNLOAD.findall(command))
    if _FORGE.search(command) or any(not local or _ADDRESS.search(rest) for rest, local in downloads):
        yield Event(EventKind.WEB)


def _ran(kind: EventKind, command: str, output: str, record: Json) -> Iterator[Event]:
    yield from (Event(EventKind.SKILL, name) for name in _SKILL_FILE.findall(command))
    if wrapped := _IN_A_SHELL.fullmatch(command):
        command = wrapped[1] or wrapped[2]
    yield Event(kind, command, output, str(record.get("cwd") or "").removeprefix("file://"))


def _said(text: str) -> Iterator[Event]:
    yield from (Event(EventKind.SKILL, name) for name in re.findall(r"<command-name>/([\w-]+)<", text))
    if typed := _INJECTED.sub("", text[:20_000]).replace("\u2019", "'").strip():
        yield Event(EventKind.SAID, typed)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(each.get("text", "") for each in content)
