"""`mergewright init`: write the checks into the config, and approve what it writes."""

import argparse
import json
from pathlib import Path

from mergewright import checks, files, included, reading
from mergewright.cli import App, Output
from mergewright.config import NAME, Config
from mergewright.errors import Usage
from mergewright.files import Json
from mergewright.git import Repo
from mergewright.yaml_editing import config_file
from mergewright_cli import proposing
from mergewright_cli.discovery import projects
from mergewright_cli.discovery.model import Candidate, Project, Proposal, section

_ADVICE = (
    "They are in effect for you now. Others get them once the file is committed on the base branch. "
    "Add lint or type checks under `extra`, then run `mergewright init --approve`."
)


def add(app: App) -> None:
    parser = app.command("init", "propose checks, try them in a fresh tree, and write the config", _init)
    parser.add_argument("--check", action="append", metavar="COMMAND", help="in place of the proposal")
    parser.add_argument("--setup", metavar="COMMAND", help="run once in each fresh tree, before checks")
    parser.add_argument(
        "--dry-run", action="store_true", help="only show the likeliest proposal; run nothing"
    )
    parser.add_argument("--approve", action="store_true", help="let the config as it is now run commands")


def _init(args: argparse.Namespace) -> Output:
    repo = Repo.find()
    path, present = repo.here / NAME, Config(repo).project
    if args.approve:
        return _approve(repo, args.dry_run)
    if present.get("checks"):
        if args.check or args.setup:
            raise Usage(f"{path} already has `checks`. Edit it, then run `mergewright init --approve`.")
        text = f"{path} already has checks; nothing was changed.\n{_yaml(present['checks'])}"
        return Output(text.rstrip(), {"config": str(path), "checks": present["checks"], "written": False})
    found = _projects(repo, args)
    sources = ", ".join(dict.fromkeys(project.source for project in found))
    likeliest = _section([Proposal(project, project.candidates[0]) for project in found], args)
    facts = {"config": str(path), "checks": likeliest, "written": False}
    if args.dry_run:
        return Output(f"Proposed, from {sources}, and not tried:\n{_yaml(likeliest).rstrip()}", facts)
    _with_checks(path, likeliest)  # A file that cannot be added to is refused before the long part.

    if args.check or args.setup:
        result = proposing.given(repo, likeliest)
    else:
        result = proposing.discovered(repo, found, likeliest)
    facts |= {"checks": result.section, "tried": result.lines}
    if not result.is_right:
        return Output("\n".join(result.lines), facts, code=1)
    files.write(path, _with_checks(path, result.section))
    Config(repo).approve("checks")
    wrote = f"Wrote and approved these checks in {path}, from {sources}:\n{_yaml(result.section)}{_ADVICE}"
    return Output("\n".join([*result.lines, "", wrote]), facts | {"written": True})


def _projects(repo: Repo, args: argparse.Namespace) -> list[Project]:
    checks.from_arguments(args)  # refuses a command that cannot be split
    found = [Project("", "--check", (Candidate(check),)) for check in args.check or ()]
    found = found or projects.find(repo)
    if not found:
        raise Usage("Found no tests. Name the project's test command: mergewright init --check 'COMMAND'")
    return found


def _section(proposals: list[Proposal], args: argparse.Namespace) -> Json:
    setup = checks.from_arguments(args).setup
    return section(proposals) | ({"setup": setup} if setup else {})


def _with_checks(path: Path, values: Json) -> str:
    """The config's text with this section added, and its comments and line endings kept."""
    if path.is_symlink():
        raise Usage(f"{path} is a link. Add this yourself, then run `init --approve`:\n{_yaml(values)}")
    before = reading.read_text(path) if path.exists() else ""
    return config_file.append_section(before, _yaml(values), str(path))


def _approve(repo: Repo, dry_run: bool) -> Output:
    settings = Config(repo)
    paths = [settings.path] if settings.path and settings.project else []
    if (repo.here / included.NAME).is_file():
        paths.append(repo.here / included.NAME)
    if not paths:
        raise Usage(f"There is no {NAME} in {repo.here} to approve. Run `mergewright init`.")
    if not dry_run:
        settings.approve()
        included.approve(repo)
    done = "Would approve" if dry_run else "Approved"
    texts = (f"{done} {path.name}, until it is edited:\n{reading.read_text(path).rstrip()}" for path in paths)
    return Output("\n".join(texts), {"config": str(settings.path), "approved": not dry_run})


def _yaml(values: Json) -> str:
    """JSON is YAML, and quotes every word safely."""
    return "checks:\n" + "".join(f"  {key}: {json.dumps(value)}\n" for key, value in values.items())
