"""The report as one HTML page. It has no script and loads nothing, and all text in it is escaped."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from mergewright.text import count, plain
from mergewright.trials import report as tables
from mergewright.trials.intervals import Estimate
from mergewright.trials.records import Record
from mergewright_eval import wording
from mergewright_eval.model import Improvement, Report
from mergewright_eval.outcomes import WITH, Outcome
from mergewright_eval.scoring import PairResult, SkillFigures

_STYLE = Path(__file__).parents[2] / "assets/report.css"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TONES = {"passed": "good", "helps": "good", "met": "good", "inconclusive": "unsure"}


class Html(str):
    """Markup. Only `tag` makes it, so any other string is text."""


def tag(name: str, *children: str | Iterable[str], **attributes: str) -> Html:
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = "".join(part if isinstance(part, Html) else escape(plain(part)) for part in parts)
    written = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>{inner}</{name}>")


def render(report: Report) -> str:
    plan = report.facts.plan
    method = f"{count(plan.trials, 'trial')} in each arm, graded by the agent {plan.judge}."
    numbered = list(enumerate(report.pairs))
    body = tag(
        "main",
        tag("h1", wording.headline(report)),
        tag("p", f"{method} {wording.bill(report.facts.usage)}", class_="quiet"),
        (tag("p", note, class_="note") for note in wording.notes(report)),
        (_skill(name, figures) for name, figures in report.skills.items() if figures.arms),
        _improvement(report.improvement) if report.improvement else (),
        tag("h2", "Scenarios"),
        _table(wording.PAIR_COLUMNS, (_pair_row(number, result) for number, result in numbered)),
        (_pair(number, result, report) for number, result in numbered),
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{tag('title', wording.headline(report))}<style>{_STYLE.read_text()}</style>{body}</html>\n"
    )


def _badge(word: str) -> Html:
    tone = _TONES.get(word, "bad")
    return tag("span", word, class_=f"badge {tone}")


def _table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> Html:
    head = tag("tr", (tag("th", column) for column in columns))
    lines = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, lines), class_="scroll")


def _skill(name: str, figures: SkillFigures) -> Html:
    arms = list(figures.arms.values())
    gaps = figures.against.get(WITH, {})
    rows = []
    for metric in figures.measured:
        shares = [_share(arm.metrics[metric]) for arm in arms]
        rows.append([metric, *shares, tables.gap_text(gaps.get(metric))])
    rows.append(_usage_row("tokens", [arm.tokens for arm in arms], "{:,.0f}"))
    rows.append(_usage_row("cost", [arm.cost_usd for arm in arms], "${:.3f}"))
    rows.append(_usage_row("time", [arm.seconds for arm in arms], "{:.1f} s"))
    legend = "Brackets and bars are 95% intervals. Tokens, cost and time are for one attempt."
    return tag(
        "section",
        tag("h2", name, " ", _badge(figures.verdict)),
        _table(["", *(f"{arm} the skill" for arm in figures.arms), "difference"], rows),
        tag("p", legend, class_="quiet"),
    )


def _usage_row(label: str, means: list[tables.Mean | None], form: str) -> list[str]:
    cells = [form.format(mean.value) if mean else "unknown" for mean in means]
    known = [mean.value for mean in means if mean and mean.value]
    change = f"{known[0] / known[1] - 1:+.0%}" if len(known) == 2 else "-"
    return [f"tester's {label}", *cells, change]


def _share(found: Estimate | None) -> str:
    if not found:
        return "-"
    interval = tag("i", style=f"left:{found.low:.1%};width:{found.high - found.low:.1%}")
    point = tag("b", style=f"left:{found.value:.1%}")
    return tag("span", tables.share_text(found), tag("span", interval, point, class_="bar"))


def _improvement(improvement: Improvement) -> Html:
    offers = (
        tag("div", tag("pre", _diff(diff.diff)), tag("p", "Apply it with ", tag("code", diff.apply)))
        for diff in improvement.diffs
    )
    steps = tag("ul", (tag("li", line) for line in wording.iterations(improvement)))
    return tag("section", tag("h2", "Improvement"), steps, tag("p", improvement.reason), offers)


def _pair_row(number: int, result: PairResult) -> list[str]:
    scenario, *cells, verdict, ending = wording.pair_row(result)
    return [tag("a", scenario, href=f"#pair-{number}"), *cells, _badge(verdict), _badge(ending)]


def _pair(number: int, result: PairResult, report: Report) -> Html:
    pair = result.pair
    return tag(
        "section",
        tag("h3", f"{pair.scenario}, by {pair.tester} ", _passed_badge(result.passed)),
        tag("blockquote", report.facts.plan.scenario(pair.scenario).prompt),
        tag("ul", (tag("li", reason) for reason in result.reasons)),
        (_attempt(record) for record in report.attempts if record.trial.case == str(pair)),
        id=f"pair-{number}",
    )


def _passed_badge(passed: bool) -> Html:
    return _badge(wording.passed_or_failed(passed))


def _attempt(record: Record) -> Html:
    outcome = Outcome.of(record)
    ending = record.result.failure or wording.passed_or_failed(outcome.passed)
    title = f"{record.trial.arm.capitalize()} the skill, trial {record.trial.number} "
    marks = _marks(outcome)
    texts: dict[str, str | list[str]] = {"Failure": record.result.detail}
    if outcome.work:
        texts["Answer"] = outcome.work.answer
        texts["Changes"] = _diff(outcome.work.diff)
    return tag(
        "details",
        tag("summary", title, _badge(ending)),
        _table(["", "asked for", "evidence"], marks) if marks else (),
        (tag("div", tag("h4", heading), tag("pre", text)) for heading, text in texts.items() if text),
    )


def _marks(outcome: Outcome) -> list[list[str]]:
    rows: list[list[str]] = []
    for check in outcome.checks:
        rows.append([_passed_badge(check.passed), check.command, check.output])
    for point in outcome.points:
        rows.append([_badge("met" if point.met else "not met"), point.point, point.evidence])
    for rubric in outcome.rubrics:
        rows.append([f"{rubric.score} of 5", rubric.rubric, rubric.evidence])
    return rows


def _diff(text: str) -> list[str]:
    tones = {"+": "added", "-": "removed"}
    lines = text.splitlines(keepends=True)
    return [tag("span", line, class_=tones[line[0]]) if line[0] in tones else line for line in lines]
