"""Finding and running an agent's program, for every provider."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mergewright import environment, process
from mergewright.agents.model import Agent, AgentFailure, Fault, Spent, Task
from mergewright.agents.providers import HOSTS
from mergewright.files import Json
from mergewright.proof import tree_commands
from mergewright.text import plain, tail

MAX_OUTPUT = 50_000_000
_LOGIN_SECONDS = 60
_REFUSED = re.compile(r"\b40[13]\b|unauthori[sz]ed|not logged in|/login|authenticat|api.key", re.I)
_SCRIPT = re.compile(r"[\w./~][\w./ -]*\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|rb|pl|php|ps1|go|jar)")
# What may stand before a script of this machine. After any other word, as in `docker run IMAGE a.py`
# or `adapter --out a.py`, a file's name means what that program takes it to mean.
_LAUNCHING = re.compile(
    r"(?:.*/)?(?:python[\d.]*|node|deno|bun|tsx|ts-node|(?:ba|z|da)?sh|ruby|perl|php|pwsh|go|java"
    r"|env|uv|poetry|pipenv|npx)|run|\w+=.*|-(?![cem]$)[\w=.-]+"
)


def argv(agent: Agent) -> list[str]:
    """Found from the user's PATH and the config's folder, never from the tree that the agent works in."""
    program, *rest = agent.command or [agent.provider]
    program = str(Path(program).expanduser()) if program.startswith("~/") else program
    found = shutil.which(agent.home / program if "/" in program else program)
    if not found:
        raise AgentFailure("spawn", f"the program {program} was not found, or is not executable")
    if script := _missing_script(agent.home, [program, *rest]):
        raise AgentFailure("spawn", f"the script {script} was not found")
    return [str(Path(found).absolute()), *(anchored(agent.home, word) for word in rest)]


def _missing_script(home: Path, words: list[str]) -> Path | None:
    word = next((word for word in words if not _LAUNCHING.fullmatch(word)), words[0])
    named = word != words[0] and _SCRIPT.fullmatch(word)
    path = _path(home, word)
    return path if named and not os.path.exists(path) else None  # noqa: PTH110 (as below)


def anchored(home: Path, word: str) -> str:
    path = _path(home, word)
    return str(path) if os.path.isfile(path) else word  # noqa: PTH113 (a long word is no error)


def _path(home: Path, word: str) -> Path:
    return Path(word).expanduser() if word.startswith("~/") else home / word


def env(agent: Agent, task: Task | None = None) -> dict[str, str]:
    """The agent's own login and no other credential. A writer's tests use its own tree's code."""
    keep = [*agent.required_env, "*_PROXY", "*_proxy"]
    if host := HOSTS.get(agent.provider):
        keep += [*host.secrets, *(names for switch, names in host.clouds.items() if os.environ.get(switch))]
    if task and task.trusts_tree:
        found = tree_commands.tree_environment(task.cwd, [*keep, *task.keep_env])
    else:
        found = environment.without_credentials(keep)
    # The new process is no part of the session that started us.
    sessions = {host.session for host in HOSTS.values()}
    return {name: value for name, value in found.items() if name not in sessions}


def logins(agent: Agent, task: Task) -> list[str]:
    """The secrets that the agent's program needs and its shell does not."""
    return sorted(env(agent, task).keys() - env(Agent("", ""), task).keys())


def succeeds(agent: Agent, *args: str) -> bool:
    return process.run([*argv(agent), *args], cwd=Path("/"), env=env(agent), timeout=_LOGIN_SECONDS).ok


def run(
    agent: Agent, task: Task, args: Sequence[str], stdin: str, cwd: Path | None = None, **extra_env: str
) -> process.Result:
    """The result of a program that exited by itself, whatever its status."""
    done = process.run(
        [*argv(agent), *args],
        cwd=cwd or task.cwd,
        env=env(agent, task) | extra_env,
        timeout=agent.timeout,
        stdin=stdin,
        limit=MAX_OUTPUT,
    )
    spent = Spent(seconds=done.seconds)
    if done.ending == "not_started":
        raise AgentFailure("spawn", done.err, spent)
    if done.ending == "timeout":
        raise AgentFailure("timeout", f"no answer in {agent.timeout} s; raise its `timeout`", spent)
    if done.ending == "oversized":
        raise AgentFailure("oversized", f"it printed more than {MAX_OUTPUT:,} bytes", spent)
    return done


def with_schema(task: Task) -> str:
    """The prompt, for a schema that the host's structured output cannot take."""
    return f"{task.prompt}\n\nAnswer with one JSON object that fits this schema:\n{json.dumps(task.schema)}"


def events(output: str) -> list[Json]:
    """A host's JSON lines. Wrappers and version managers print other lines among them."""
    found = []
    for line in output.split("\n"):
        with suppress(ValueError):
            found += [json.loads(line)] if line.startswith("{") else []
    return found


def skills_read(commands: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"/([\w.-]+)/SKILL\.md", commands)))


def unfinished(done: process.Result) -> AgentFailure:
    """A host that ended without its closing event."""
    spent = Spent(seconds=done.seconds)
    if done.ok:
        return AgentFailure("protocol", f"it gave no result. It printed: {last_words(done.out)}", spent)
    return failed(f"exit status {done.code}: {done.err or done.out}", spent)


def failed(cause: str, spent: Spent) -> AgentFailure:
    """A host's own error, as a refused login or as anything else."""
    fault: Fault = "login" if _REFUSED.search(cause) else "runtime"
    return AgentFailure(fault, last_words(cause), spent)


def last_words(output: str) -> str:
    return tail(plain(output).strip(), 1000)
