"""Options that several commands share."""

import argparse

from mergewright import checks, shapes
from mergewright.config import Config
from mergewright_carve import settings


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", metavar="BRANCH", help="the branch that is carved (default: this one)")


def add_branch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REV", help="default: the default branch")
    add_source(parser)


def add_remote(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remote", default="origin", metavar="NAME")


def add_size(parser: argparse.ArgumentParser) -> None:
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--changesets", type=_count, metavar="N", help="draft this many")
    size.add_argument("--max-lines", type=positive, metavar="N", help="changed lines in each (default: 400)")


def add_proof(parser: argparse.ArgumentParser) -> None:
    checks.add_arguments(parser)
    parser.add_argument("--compare", metavar="COMMAND", help="must print the same at the source and the end")
    parser.add_argument("--no-compare", action="store_true", help="skip the configured comparison")


def compare(args: argparse.Namespace, config: Config, base: str) -> list[str]:
    if args.no_compare:
        return []
    return shapes.split_command(args.compare, "--compare") if args.compare else settings.compare(config, base)


def positive(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) < 10**9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _count(text: str) -> int:
    if positive(text) > settings.MAX_CHANGESETS:
        raise argparse.ArgumentTypeError(f"the limit is {settings.MAX_CHANGESETS}")
    return int(text)
