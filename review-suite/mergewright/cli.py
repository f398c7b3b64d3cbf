"""What every command has in common: options, output, and exit status."""

import argparse
import importlib
import io
import json
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from mergewright.environment import GIT_LOCATION
from mergewright.errors import Failure, Usage, from_os_error
from mergewright.files import Json
from mergewright.text import plain, say

INTERRUPTED = 130


@dataclass(frozen=True)
class Output:
    text: str
    data: Json = field(default_factory=dict)
    code: int = 0


Handler = Callable[[argparse.Namespace], Output]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}\nSee: {self.prog} --help")


class _Command(_Parser):
    """Takes an optional argument after an option too, as in `submit RUN STEP --json FILE`."""

    mixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        parsed, extra = super().parse_known_args(args, namespace)
        if self.mixing or not extra:
            return parsed, extra
        self.mixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self.mixing = False


class App:
    """A skill's command line. Its package's `cli` module has `build(app)`, which adds the commands."""

    def __init__(self, prog: Sequence[str]) -> None:
        self.parser = _Parser(prog=shlex.join(prog), allow_abbrev=False)
        self.parser.set_defaults(prog=list(prog))
        _add_common(self.parser, None)
        self._commands = self.parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_Command)

    @classmethod
    def of(cls, skill: Path, prog: Sequence[str]) -> "App":
        app = cls(prog)
        importlib.import_module(f"{package_of(skill)}.cli").build(app)
        return app

    def command(self, name: str, summary: str, handler: Handler) -> argparse.ArgumentParser:
        parser = self._commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser.set_defaults(handler=handler)
        _add_common(parser, argparse.SUPPRESS)
        return parser

    def main(self, argv: Sequence[str]) -> int:
        for name in GIT_LOCATION:
            os.environ.pop(name, None)
        try:
            args = self.parser.parse_args(argv)
            args.argv = list(argv)
            if args.folder:
                os.chdir(args.folder)
            output: Output = args.handler(args)
        except (Failure, OSError) as error:
            failure = error if isinstance(error, Failure) else from_os_error(error)
            say(str(failure))
            data = {"status": failure.status, "error": str(failure), **failure.data}
            output = Output("", data, failure.code)
        except KeyboardInterrupt:
            stopped = "Interrupted. Run the same command to go on."
            say(stopped)
            output = Output("", {"status": "interrupted", "error": stopped}, INTERRUPTED)
        _print(json.dumps(output.data) if "--json" in argv else plain(output.text))
        return output.code


def package_of(skill: Path) -> str:
    return next(skill.glob("scripts/mergewright_*")).name


def _add_common(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument("--json", action="store_true", default=default, help="print one JSON object")
    parser.add_argument("-C", dest="folder", metavar="DIR", default=default, help="run as if started in DIR")


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if text:
            print(text, flush=True)
    except BrokenPipeError:
        # The reader has what it wanted; keep the flush at exit from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
