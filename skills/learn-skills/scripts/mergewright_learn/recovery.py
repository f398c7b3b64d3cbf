"""What made a failed command work, and whether that is a lesson."""

import re
import shlex
from dataclasses import dataclass, field

from mergewright_learn import shell
from mergewright_learn.evidence import Example, Kind, Sighting
from mergewright_learn.shell import Command
from mergewright_learn.signature import signature

_SETTINGS = re.compile(
    r"\.(?:toml|ya?ml|ini|cfg|env|conf)$|\.config\.\w+$|config[\w.]*\.json$"
    r"|(?:^|/)(?:\.\w+rc|\.env\.\w+|\w+file|package\.json|go\.mod|requirements[\w-]*\.txt)$"
)
_PROSE = (".md", ".rst")
# A shell's own wordings, each with the program's name. `get user: not found` is an application's.
_NO_PROGRAM = re.compile(
    r"command not found: (\S+)|(\S+)(?:: command not found| is not recognized as)"
    r"|^(?:\S+: \d+: )?(?:exec: )?(\S+): not found$"
)
_NOT_INSTALLED = re.compile(rf"{_NO_PROGRAM.pattern}|No module named|Cannot find (?:module|package)")
_INSTALLS = shell.names("install i add sync ci")
_INSTALLERS = shell.names(
    "npm pnpm yarn bun deno pip pipx uv poetry pipenv pdm conda mamba pixi cargo go gem bundle composer "
    "apt apt-get apk dnf yum brew mise asdf"
)
_CHANGES_CODE = shell.names("checkout switch restore reset stash pull merge rebase revert cherry-pick rm mv")


@dataclass
class OpenFailure:
    """A command that failed, and what has been done since."""

    topic: str
    wrong: str  # the command
    error: str
    folder: str
    between: list[str] = field(default_factory=list)  # the commands that have run since
    edits: list[str] = field(default_factory=list)  # the files that have changed since


def does_the_job_of(command: Command, failed: Command) -> bool:
    """A narrower run that passes has not recovered anything."""
    narrower = command.operands < failed.operands or (command.paths and not failed.paths)
    if shell.adds_options(command, failed):
        aims_a_check = failed.checks and command.paths and not failed.paths
        return not aims_a_check
    return command.verb == failed.verb and not narrower and not shell.unrelated(command, failed)


def got_further(failure: OpenFailure, wrong: Command, again: Command, error: str) -> bool:
    """What was missing is there now, though the command goes on to fail in another way."""
    rerouted = shell.swaps_tool(wrong.text, again.text) and not _NOT_INSTALLED.search(error)
    return bool(_NOT_INSTALLED.search(failure.error) and error and (rerouted or _installed(failure)))


def with_cd(command: Command, folder: str, failure: OpenFailure) -> Command:
    """With the `cd` that it took, if it passed in another folder of the repository than it failed in."""
    moved = folder != failure.folder and folder.startswith("./")
    if not moved or command.text.startswith("cd "):
        return command
    return shell.last_command(f"cd {shlex.quote(folder[2:])} && {command.text}") or command


def sighting(failure: OpenFailure, wrong: Command, right: Command, verified: bool = True) -> Sighting:
    error = failure.error
    steps = [text for text in dict.fromkeys(failure.between) if _may_repair(text, wrong)][-3:]
    settings = [path for path in failure.edits if _SETTINGS.search(path)]
    flaw = ""
    if _fixed_in_code(failure, wrong, right, settings):
        flaw = "it was fixed by editing the code, which is ordinary work"
    elif wrong.tool not in ("git", "gh") and any(map(_changes_code, _between(failure))):
        flaw = "it passed on other code, as after a stash or a checkout"
    elif not (steps or settings or right.shape != wrong.shape):
        flaw = "nothing reusable changed between the failure and the success"
    example = Example(
        kind=Kind.RECOVERY,
        topic=wrong.topic,
        title=f"When {wrong.topic} fails: {error}" if error else f"When {wrong.topic} fails",
        commands=[*steps, right.text],
        wrong=wrong.text,
        error=error,
        files=settings,
        verified=verified,
        flaw=flaw,
    )
    # A missing program is one lesson whatever it was to run; with no error, only the repair tells two apart.
    key = [_missing_program(error) or wrong.topic, signature(error or " ".join(example.commands))]
    return Sighting(example, key)


def _fixed_in_code(failure: OpenFailure, wrong: Command, right: Command, settings: list[str]) -> bool:
    """Was an edit of the code the repair, and not an install, another program or a setting?"""
    error = failure.error
    code = [path for path in failure.edits if path not in settings and not path.endswith(_PROSE)]
    if not code:
        return False
    replaced = _missing_program(error) in wrong.text.split() and right.shape != wrong.shape
    installed = _NOT_INSTALLED.search(error) and _installed(failure)
    if (replaced or installed) and not any(_is_named(path, error) for path in code):
        return False
    return not settings or "assert" in error.lower()


def _missing_program(error: str) -> str:
    found = _NO_PROGRAM.search(error)
    return found[found.lastindex or 0].strip("'\"") if found else ""


def _is_named(path: str, error: str) -> bool:
    """What was missing may be the project's own file, which no install supplies."""
    return bool({*re.findall(r"\w+", path.rsplit(".", 1)[0])} & {*re.findall(r"\w+", error)})


def _between(failure: OpenFailure) -> list[Command]:
    return [step for text in failure.between for step in shell.commands(text)]


def _installed(failure: OpenFailure) -> bool:
    steps = (step for step in _between(failure) if not step.sub.startswith("run "))
    return any(step.tool in _INSTALLERS and step.verb in _INSTALLS for step in steps)


def _changes_code(step: Command) -> bool:
    only_branches = step.arguments[1:-1] in (("-b",), ("-c",))
    return step.tool in ("git", "gh") and bool(_CHANGES_CODE & {*step.sub.split()}) and not only_branches


def _may_repair(text: str, failed: Command) -> bool:
    """Another check, a commit, or another try at the same thing repairs nothing."""
    for step in shell.commands(text):
        only_checks = step.checks and "build" not in step.topic and "." not in step.tool
        routine = step.routine and step.sub != "fetch" and failed.tool not in ("git", "gh")
        if only_checks or routine or step.verb == failed.verb or step.topic in shell.BOOKKEEPING:
            return False
    return True
