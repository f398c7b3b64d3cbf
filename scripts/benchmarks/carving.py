"""carve-changesets on real history. Both commands work in a clone of their own.

python -m scripts.benchmarks.carving speed CHECKOUT BASE..SOURCE CHANGESETS [--peer CHECKOUT]
python -m scripts.benchmarks.carving ranges CHECKOUT COUNT --check COMMAND [--skip N] [--squash]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mergewright import diffs
from mergewright.diffs import FileDiff
from mergewright.files import Json
from mergewright.git import Repo

CARVE = [sys.executable, str(Path(__file__).parents[2] / "skills/carve-changesets/scripts/run.py")]
COMMITS = 20


def speed(repo: Repo, args: argparse.Namespace) -> None:
    """Both tools get the same plan: the changed files in path order, in equal groups."""
    base, source = args.range.split("..")
    name_branches(repo, base, source)
    repo.git("checkout", "--quiet", "source")
    changed = diffs.between(repo, base, source, None)
    groups = equal_groups(changed, args.changesets)
    entries = [{"title": f"Part {n}", "paths": sorted(group)} for n, group in enumerate(groups, 1)]
    ours = write(repo, "ours.json", {"base": "base", "source": "source", "changesets": entries})
    drafting = ["plan", "--base", "base", "--source", "source", "--changesets", str(args.changesets)]
    contenders = {
        "create": [[*CARVE, "create", "--plan", ours]],
        "plan": [[*CARVE, *drafting]],
        "create, drafted plan": [[*CARVE, "create", "--plan", carve(repo, *drafting)["plan"]]],
    }
    if args.peer:
        contenders["peer"] = peer_commands(repo, args.peer, groups)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or both tools would be compiled on each run
    for _ in range(args.repeats):
        # Only the drafted plan may gain from what `plan` has found.
        (repo.state / "carve/source/survey.json").unlink()
        for name, commands in contenders.items():
            times[name].append(timed(repo, commands))
    medians = {name: statistics.median(found) for name, found in times.items()}
    print(f"{args.range}: {len(changed)} files, {args.changesets} changesets, median of {args.repeats}")
    for name, seconds in medians.items():
        row = f"  {name:22}{seconds:6.2f} s"
        if args.peer and name.startswith("create"):
            row += f"  {medians['peer'] / seconds:.1f}x"
        print(row)


def equal_groups(changed: list[FileDiff], count: int) -> list[set[str]]:
    groups: list[set[str]] = [set() for _ in range(count)]
    for index, file in enumerate(changed):
        groups[index * count // len(changed)] |= {file.old_path, file.path}
    return groups


def peer_commands(repo: Repo, peer: Path, groups: list[set[str]]) -> list[list[str]]:
    entries = [
        {"mode": "paths", "slug": f"part-{n}", "description": f"Part {n}", "include_paths": sorted(group)}
        | {"exclude_paths": [], "commit_message": f"Part {n}", "pr_notes": ["None."]}
        for n, group in enumerate(groups, 1)
    ]
    heading = {"feature_title": "Parts", "base_branch": "base", "source_branch": "source"}
    plan = write(repo, "peer.json", heading | {"test_argv": ["true"], "changesets": entries})
    program = [sys.executable, str(peer.resolve() / "skills/carve-changesets/scripts/cli.py")]
    verbs = (["create-chain"], ["compare"], ["validate-chain", "--local-only", "--test-argv", '["true"]'])
    return [[*program, *verb, "--plan", plan] for verb in verbs]


def timed(repo: Repo, commands: list[list[str]]) -> float:
    began = time.monotonic()
    for command in commands:
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{command[1:3]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    seconds = time.monotonic() - began
    repo.git("checkout", "--quiet", "source")
    for ref in repo.text("for-each-ref", "--format=%(refname)", "refs/heads/source-*").split():
        repo.git("update-ref", "-d", ref)
    return seconds


def ranges(repo: Repo, args: argparse.Namespace) -> None:
    """Draft, repair, create and check, with default options and no editing."""
    for base, source, commits in islice(windows(repo), args.skip, args.skip + args.count):
        squashed = repo.text("commit-tree", "-p", base, "-m", "Squash", f"{source}^{{tree}}")
        name_branches(repo, base, squashed if args.squash else source)
        checking = ("--check", args.check.replace("{end}", source[:9]))
        drafted = carve(repo, "plan", "--base", "base", "--source", "source")
        repaired = carve(repo, "repair", "--plan", drafted["plan"], *checking)
        print(f"{base[:9]}..{source[:9]}: {commits} commits\n  drafted: {sizes(drafted)}")
        if "error" in repaired:
            print(f"  failed: {repaired['error'][:500]}")
            continue
        carve(repo, "create", "--plan", repaired["plan"])
        green = carve(repo, "check", "--source", "source", *checking).get("passed", False)
        print(f"  repaired: {sizes(repaired)}; {len(repaired['moves'])} moves, {repaired['runs']} check runs")
        print(f"  every prefix green: {green}; passed only when run again: {repaired['flaky']}", flush=True)


def windows(repo: Repo) -> Iterator[tuple[str, str, int]]:
    """Going back along the main line, consecutive ranges that each just reach 20 commits, merges aside."""
    end, *line = repo.text("rev-list", "--first-parent", "HEAD").split()
    for start in line:
        commits = int(repo.text("rev-list", "--count", "--no-merges", f"{start}..{end}"))
        if commits >= COMMITS:
            yield start, end, commits
            end = start


def name_branches(repo: Repo, base: str, source: str) -> None:
    repo.git("branch", "--force", "base", base)
    repo.git("branch", "--force", "source", source)


def sizes(result: Json) -> str:
    return ", ".join(str(changeset["lines"]) for changeset in result["changesets"])


def carve(repo: Repo, *words: str) -> Json:
    done = subprocess.run([*CARVE, *words, "--json"], cwd=repo.root, capture_output=True, check=False)
    return dict(json.loads(done.stdout))


def write(repo: Repo, name: str, value: object) -> str:
    path = repo.root.parent / name
    path.write_text(json.dumps(value))
    return str(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timing, drafting = commands.add_parser("speed"), commands.add_parser("ranges")
    for command, work in ((timing, speed), (drafting, ranges)):
        command.add_argument("checkout", type=Path)
        command.set_defaults(work=work)
    timing.add_argument("range")
    timing.add_argument("changesets", type=int)
    timing.add_argument("--peer", type=Path, help="a checkout of shaug/agent-scripts")
    timing.add_argument("--repeats", type=int, default=5)
    drafting.add_argument("count", type=int)
    drafting.add_argument("--check", required=True, help="{end} becomes the range's last commit")
    drafting.add_argument("--skip", type=int, default=0)
    drafting.add_argument("--squash", action="store_true", help="hide the original commits")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        subprocess.run(["git", "clone", "--quiet", "--shared", *identity, args.checkout, clone], check=True)
        args.work(Repo.find(clone), args)


if __name__ == "__main__":
    main()
