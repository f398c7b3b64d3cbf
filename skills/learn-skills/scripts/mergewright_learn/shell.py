"""What a shell line does, without its plumbing."""

import functools
import re
from dataclasses import dataclass

MAX_COMMAND = 300


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOKEN = re.compile(
    r"""(?P<redirect>(?:\d|&)?>>?(?:&[\d-]|[ \t]*[^\s;&|()]+)|<[ \t]*[^\s;&|()]+)|(?P<comment>\#[^\n]*)"""
    r"""|(?P<word>(?:\$\([^()]*\)|[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]++|\\.)*+")++)"""
    r"|(?P<operator>&&|\|\||[;|&\n])",
    re.DOTALL,
)
_PREFIXES = names("sudo env time timeout nice nohup command exec xvfb-run do then else if ! {")
_RUNNERS = names("npx bunx uvx pnpx")
_SUB_RUNNERS = {
    *((tool, "run") for tool in names("uv poetry pipenv pdm hatch pipx pixi conda")),
    *((tool, "exec") for tool in names("bundle pnpm npm yarn mise")),
}
_LAUNCHERS = _RUNNERS | {tool for tool, _ in _SUB_RUNNERS}
_INTERPRETERS = names("python node bash sh zsh ruby perl")
_SETUP = names("cd pushd source . export unset nvm")
# Looking around, moving files, and our own commands teach nothing.
_PLUMBING = names(
    "ls cat head tail grep egrep rg ag find fd tree wc sort uniq cut tr sed awk jq yq echo printf pwd which "
    "type file stat du df diff cmp less more xargs tee test [ [[ true false sleep date ps kill pkill lsof "
    "mkdir rmdir rm cp mv ln touch chmod open popd set for while until done fi } exit wait read basename "
    "dirname realpath readlink whoami uname printenv nl od xxd column seq curl wget apply_patch mergewright"
)
_CHORES = names("rm mkdir cp ln touch chmod")
_MAY_CHANGE = re.compile(rf"\b(?:{'|'.join(_CHORES)}|export|source|unset|nvm) ")
_LOOKING = names("status diff log show branch rev-parse ls-files blame grep remote view list ls ps help")
_ONLY_ASKS = re.compile(
    r"gh (?:api|search|pr checks|run watch)|(?:kubectl|helm) (?:get|describe|top)"
    r"|(?:docker|podman|kubectl)[ \w-]* (?:logs|inspect|images)"
)
_ECOSYSTEMS = tuple(
    map(
        names, ("npm pnpm yarn bun deno", "pip uv poetry pipenv", "cargo", "go", "docker podman", "git", "gh")
    )
)
_IN_PLACE = re.compile(r"-[a-zA-Z]{0,3}i\S*|--in-place\S*")
_MAY_EDIT = re.compile(r"(?:sed|perl|patch|apply) |<<|>(?!&| ?/dev/)")
_WRITTEN = re.compile(r"\b(?:cat|echo|printf) [^|;&>]{0,2000}(?<!\d)>>? *[\"']?([\w./-]+)")
_PATCHES = re.compile(r"apply_patch|git apply|\bpatch -|\.write(?:_text)?\(|writeFile")
_HAS_SUBCOMMANDS = names(
    "git gh npm pnpm yarn bun deno uv pip poetry cargo go docker docker-compose podman kubectl helm make "
    "just terraform gradle gradlew mvn dotnet bazel apt apt-get brew"
)
_HAS_NONE = names("pytest mypy pyright tsc eslint jest black flake8 pylint prettier rspec ssh scp rsync")
_GROUPS = names("run compose tool pr issue mod submodule stash worktree")
_ROUTINE_GIT = names("add commit push pull fetch checkout switch restore rm mv merge reset stash")
BOOKKEEPING = ("git add", "git commit")
_CHECK = re.compile(r"test|check|lint|build|verify|valid|vet|clippy|mypy|pyright|tsc|jest|spec|status")
_TAKES_VALUE = names("-C -c -f -n -u -w -F --prefix --filter --with --project --directory --python --extra")
_NOISE = re.compile(
    r"-[vqxs]+|--(?:verbose|quiet|silent|no-color|color\S*|tb\S*|no-pager|no-header|lf|last-failed|maxfail=\d+)"
)
_PATH = re.compile(r"(?!-).*(?:/|::|\.[A-Za-z]\w{0,4}$|\*)|\.+$|v?\d+(?:\.\d+)+$")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]{0,29}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class Command:
    """One program that does work."""

    tool: str
    sub: str
    text: str  # as it can be run again, with the set-up that came before it
    shape: frozenset[str]  # its words, less paths, versions and flags that only change the output
    operands: int  # how many of the words after the subcommand are neither flags nor paths
    paths: int
    checked: bool  # the line's exit status is this program's
    arguments: tuple[str, ...]  # the words after the tool
    launcher: str  # what starts the tool, such as `uv`, or else the tool

    @property
    def topic(self) -> str:
        return f"{self.tool} {self.sub}".strip()

    @property
    def verb(self) -> str:
        """What `npm run test`, `pnpm test` and `go test` have in common."""
        return self.topic.split()[-1]

    @property
    def checks(self) -> bool:
        return bool(_CHECK.search(self.topic))

    @property
    def routine(self) -> bool:
        return self.tool == "git" and self.sub.partition(" ")[0] in _ROUTINE_GIT


@functools.lru_cache(maxsize=512)
def commands(line: str) -> tuple[Command, ...]:
    """The programs that a line runs. One-off code and whatever only looks around are left out."""
    found = []
    setup: list[list[str]] = []
    segments = _segments(line)
    for number, (words, _) in enumerate(segments):
        if words[0] in _SETUP:
            if words != ["cd", "."]:
                setup.append(words)
        elif "<<" not in line or number < len(segments) - 1:
            checked = all(after == "&&" for _, after in segments[number:-1]) and segments[-1][1] != "&"
            found.append(_command(setup, words, checked))
    return tuple(filter(None, found))


def last_command(line: str) -> Command | None:
    ran = commands(line)
    return ran[-1] if ran else None


def chores(line: str) -> list[str]:
    """The plumbing in a line that changes something, and so may be what repaired a failure."""
    if not _MAY_CHANGE.search(line):
        return []
    changing = _CHORES if commands(line) else _CHORES | _SETUP - {"cd", "pushd"}
    found = (" ".join(words) for words, _ in _segments(line) if words[0] in changing)
    return [text for text in found if len(text) <= MAX_COMMAND and "/tmp/" not in text]


def edited(line: str) -> list[str]:
    """The files that a line rewrites, as an editing tool would. A patch counts as one file, ""."""
    if not _MAY_EDIT.search(line):
        return []
    found = _WRITTEN.findall(line[: 20 * MAX_COMMAND])
    if _PATCHES.search(line):
        found.append("")
    for (tool, *arguments), _ in _segments(line):
        if tool in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, arguments)):
            found.append(arguments[-1].strip("'\""))
    return [path for path in found if not (path.startswith(("/tmp/", "/dev/")) or path.endswith(".log"))]


def edited_first(line: str) -> list[str]:
    """The files that a line rewrites before its last program starts."""
    ran = commands(line)
    return edited(line.rpartition(ran[-1].tool)[0] if ran else line)


def unrelated(one: Command, other: Command) -> bool:
    """`npm run build` cannot stand in for `cargo build`, though `make build` can."""
    tools = {one.tool, other.tool}
    return sum(bool(tools & ecosystem) for ecosystem in _ECOSYSTEMS) > 1


def adds_options(after: Command, before: Command) -> bool:
    """The same command but for more options and their values, which can look like a subcommand or a path."""
    left, takes_value = list(before.arguments), False
    for word in after.arguments:
        if left[:1] == [word]:
            del left[0]
        elif not (word.startswith("-") or takes_value):
            return False
        takes_value = word.startswith("-") and "=" not in word and not _NOISE.fullmatch(word)
    return after.tool == before.tool and not left


def swaps_tool(wrong: str, right: str) -> bool:
    """As `pnpm install` does for `npm install`, and `uv run pytest` for `pytest`."""
    used = {(each.launcher, each.tool) for line in (wrong, right) for each in commands(line)[-1:]}
    return len(used) > 1


def _segments(line: str) -> list[tuple[list[str], str]]:
    """Each simple command's words, and the operator after it."""
    line = line.partition("<<")[0][: 20 * MAX_COMMAND].strip().replace("\\\n", " ")
    found = []
    words: list[str] = []
    for token in _TOKEN.finditer(line + "\n"):
        if token.lastgroup == "word":
            words.append(token[0])
        elif token.lastgroup == "operator" and words:
            found.append((words, token[0]))
            words = []
    return found


def _command(setup: list[list[str]], words: list[str], checked: bool) -> Command | None:
    tool, *arguments = _unwrapped(words) or [""]
    if not re.fullmatch(r"\w[\w.+-]*", tool) or tool in _PLUMBING or {"--help", "--version"} & {*arguments}:
        return None
    sub, rest = _subcommand(tool, arguments)
    text = " && ".join(map(" ".join, [*setup, words]))
    ours = re.search(r"\.mergewright/|scripts/run\.py", text)
    looks = _LOOKING & {*sub.split()} or _ONLY_ASKS.fullmatch(f"{tool} {sub}")
    if looks or ours or len(text) > MAX_COMMAND or "\n" in text:
        return None
    context = {" ".join(each) for each in setup if not re.match("(cd|pushd) [\"']?/", " ".join(each))}
    places = set(filter(_is_path, words))
    shape = context | {word for word in words if word not in places and not _NOISE.fullmatch(word)}
    paths = sum(word in places for word in rest)
    operands = sum(not word.startswith("-") for word in rest) - paths
    # A program named by its path, as in `.venv/bin/pytest`, is another way to run it.
    shape |= {word for word in words if word.endswith(f"/{tool}")}
    launcher = next((word for word in words[: len(words) - len(arguments)] if word in _LAUNCHERS), tool)
    return Command(tool, sub, text, frozenset(shape), operands, paths, checked, tuple(arguments), launcher)


def _is_path(word: str) -> bool:
    return bool(_PATH.match(word.strip("'\""))) and not _ASSIGNMENT.match(word)


def _unwrapped(words: list[str]) -> list[str]:
    """From the real program on: past variables, `sudo`, `uv run` and `python -m`."""
    while words:
        name = words[0].strip("'\"").rpartition("/")[2]
        name = name.rstrip(".0123456789") if name.startswith(("python", "pip")) else name
        if _ASSIGNMENT.match(words[0]) or name.rstrip("smh").isdigit():
            words = words[1:]
        elif name in _PREFIXES or name in _RUNNERS:
            words = _past_flags(words[1:])
        elif (name, *words[1:2]) in _SUB_RUNNERS:
            words = _past_flags(words[2:])
        elif name in _INTERPRETERS:
            words = [] if {"-c", "-e", "-lc", "-"} & {*words[1:3]} else _past_flags(words[1:])
        else:
            return [name.partition("@")[0], *words[1:]]
    return []


def _past_flags(words: list[str]) -> list[str]:
    while words and words[0].startswith(("-", "+")):
        words = words[2 if words[0] in _TAKES_VALUE else 1 :]
    return words


def _subcommand(tool: str, words: list[str]) -> tuple[str, list[str]]:
    rest = _past_flags(words) if tool in _HAS_SUBCOMMANDS else words
    if tool in _HAS_NONE or not rest or not _SUBCOMMAND.fullmatch(rest[0]):
        return "", words
    nested = rest[0] in _GROUPS or (tool, rest[0]) == ("uv", "pip")
    length = 2 if nested and rest[1:] and _SUBCOMMAND.fullmatch(rest[1]) else 1
    return " ".join(rest[:length]), rest[length:]
