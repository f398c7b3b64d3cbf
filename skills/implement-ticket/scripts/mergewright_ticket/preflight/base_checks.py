"""What can be known before any agent is asked: do the project's checks work on the base?"""

import re
import shlex

from mergewright import checks, codec
from mergewright.errors import Blocked, sandbox_hint
from mergewright.proof import absent, baseline
from mergewright.proof.baseline import Baseline, Broken
from mergewright.steps import briefs
from mergewright.steps.pause import pause
from mergewright.steps.run import Run
from mergewright.text import clip, count, fence, one_line, say
from mergewright_ticket.order import Order
from mergewright_ticket.request.model import Request


def check(run: Run, order: Order, request: Request) -> bool:
    """Raises `Blocked` if no change could pass. True if that is so, but this work is to mend it."""
    if not (order.checks.commands or order.checks.waived):
        raise Blocked(checks.NONE_CONFIGURED)
    run.grants.require("run-code", "run the project's set-up, checks and the ticket's evidence")
    base = baseline.measure(run.repo, order.checks, order.base_tip(run.repo))
    if base.broken:
        if order.mend_base or _names_the_check(run, request, base):
            return True
        raise _broken(run, order, base, base.broken)
    if base.failing:
        _tell_of_failing(run, order, base)
    return False


def _names_the_check(run: Run, request: Request, base: Baseline) -> bool:
    """Does the request spell out the failing command, or a file that it runs? Then it is about them."""
    assert base.broken
    argv = base.broken.command
    text = "\n".join([request.ticket.title, request.ticket.body, *request.follow_ups])
    # `ruff check .` names `python -m ruff check .`; its last word alone does not.
    commands = {shlex.join(argv[start:]) for start in range(max(len(argv) - 1, 1))}
    if commands & set(re.findall("`([^`\n]+)`", text)):
        return True
    paths = {path for word in argv for path in (word.removeprefix("./"), word.replace(".", "/") + ".py")}
    mentioned = {word.rstrip(".") for word in re.findall(r"[\w./-]+", text)}
    return any(run.repo.file(base.commit, path) is not None for path in paths & mentioned)


def _broken(run: Run, order: Order, base: Baseline, broken: Broken) -> Blocked:
    lacking = absent.find(run.repo, base.commit, order.checks.env, broken.output)
    mend = briefs.start_again(run.state, "--mend-base") or "start it with --mend-base"
    lines = [
        f"The checks are broken on {order.base} ({base.commit[:10]}) already, so no work was begun.",
        broken.cause,
        fence(broken.output) + sandbox_hint(broken.output),
        *lacking.describe(),
        f"Someone must mend {order.base}, the checks' config, or what they need on this machine.",
        f"If this very work is to mend them: {mend}",
    ]
    return Blocked("\n".join(lines), base_broken=broken.command)


def _tell_of_failing(run: Run, order: Order, base: Baseline) -> None:
    names = clip(one_line(", ".join(test.test for test in base.failing)), 400)
    fact = f"Already failing on {order.base}, {count(len(base.failing), 'test')}: {names}."
    output = "\n".join(f"{test.message}\n{test.signatures[0]}" for test in base.failing)
    lacking = absent.find(run.repo, base.commit, order.checks.env, output)
    if lacking.explains_failure:
        lines = [
            fact,
            *lacking.describe(),
            "Ask the user. Going on without that leaves those tests unchecked.",
        ]
        failing = [codec.encode(test.reported()) for test in base.failing]
        pause(run, "lacking", Blocked("\n".join(lines), failing_on_base=failing))
    say(" ".join([fact, "Those are not the change's to mend, unless it is asked to.", *lacking.describe()]))
