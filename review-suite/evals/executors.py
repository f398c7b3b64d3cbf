"""Who answers an evaluation's requests: a started agent, or files handed to one that cannot be started."""

import argparse
import hashlib
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from evals import HERE
from mergewright import shapes
from mergewright.agents import asking, preflight
from mergewright.agents.model import Agent, AgentFailure, Task
from mergewright.agents.roster import HOSTS, Roster
from mergewright.errors import Blocked, Usage
from mergewright.files import Json
from mergewright.trials import runner
from mergewright.trials.exchange import Exchange
from mergewright.trials.records import Result, Trial

NAME = "evaluated"
_SIMULATED = HERE / "simulated.py"
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh", ".rb")


@dataclass(frozen=True)
class Executor:
    runtime: str  # as the user named it, with a digest of its scripts; or "exported"
    model: str | None = None
    entry: Json = field(default_factory=dict)  # an entry of `agents` in mergewright.yaml
    export: str | None = None
    simulated: bool = False

    @property
    def agent(self) -> Agent:
        return Roster({NAME: self.entry}, {}, Path.cwd()).agent(NAME)

    def exchange(self) -> Exchange | None:
        """The way to an agent that cannot be started. One that can is checked first."""
        if self.export:
            return Exchange(Path(self.export))
        self.require_startable()
        return None

    def require_startable(self) -> None:
        if problem := preflight.problem(self.agent):
            raise Blocked(f"The executor cannot be started: {problem}.", failure="spawn")

    def ask(self, exchange: Exchange | None, trial: Trial, task: Task) -> Result:
        if exchange:
            answer = exchange.ask(trial, task.kind, task.prompt, task.cwd, task.schema)
            return Result(answer, simulated=self.simulated)
        try:
            reply = asking.ask(self.agent, task)
            value, fault, detail, spent = reply.value, None, "", reply.spent
        except AgentFailure as failure:
            value, fault, detail, spent = {}, failure.fault, str(failure), failure.spent
        return Result(
            value, fault, detail, spent.seconds, spent.cost_usd, spent.tokens or None, self.simulated
        )


def add_arguments(parser: argparse.ArgumentParser, *, export: bool = True) -> None:
    parser.add_argument("executor", nargs="?", help="claude, codex, simulated, or an adapter's command")
    parser.add_argument("--model", help="passed to the executor, and recorded")
    parser.add_argument("--env", action="append", default=[], metavar="NAME", help="a secret that it needs")
    parser.add_argument("--timeout", type=runner.positive, default=1800, metavar="SECONDS", help="for a call")
    parser.add_argument("--simulation", action="store_true", help="the executor is a script, not a model")
    parser.set_defaults(export=None)
    if export:
        parser.add_argument("--export", type=Path, metavar="DIR", help="write requests here; start no agent")
        parser.add_argument("--batch", type=runner.positive, default=1, metavar="N", help="cases in a file")
    runner.add_arguments(parser)


def of(args: argparse.Namespace) -> Executor:
    if bool(args.executor) == bool(args.export):
        raise Usage("Name one executor (claude, codex, simulated or a command), or else pass --export DIR.")
    if args.export:
        return Executor("exported", args.model, export=str(args.export.resolve()), simulated=args.simulation)
    entry = {"provider": args.executor, "timeout": args.timeout, "required_env": args.env}
    if args.model:
        entry["model"] = args.model
    runtime = args.executor
    if args.executor == "simulated":
        entry |= {"provider": "command", "command": [sys.executable, "-S", str(_SIMULATED)]}
    elif args.executor not in HOSTS:
        words = shapes.split_command(args.executor, "The executor")
        # The agent is started from another folder. A link is kept, since a venv's Python is one.
        entry |= {"provider": "command", "command": list(map(_absolute, words))}
        # An edited adapter is another runtime, whose results must not be resumed.
        scripts = b"".join(Path(word).read_bytes() for word in words if _is_code(word))
        if scripts:
            runtime += f" ({hashlib.sha256(scripts).hexdigest()[:6]})"
    simulated = args.simulation or str(_SIMULATED) in entry.get("command", ())
    return Executor(runtime, args.model, entry, simulated=simulated)


def _absolute(word: str) -> str:
    return str(Path(word).absolute()) if _is_file(word) else word


def _is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113 (a long word is no error)


def _is_code(word: str) -> bool:
    """Not a log or other data, which may change with every call."""
    return _is_file(word) and (word.endswith(_SCRIPTS) or os.access(word, os.X_OK))
