"""The one form that code reads by itself, and what it leaves to an agent."""

import random

import pytest

from mergewright_ticket.request import markup, reading
from mergewright_ticket.terms import written
from mergewright_ticket.terms.model import Criterion, Terms
from mergewright_ticket.trackers import Ticket

LIST = "## Acceptance criteria\n\n- one\n- two\n"
DONE = "\n## Definition of done\n\n- [ ] reviewed\n"


def read(body):
    return written.read(reading.as_rendered(Ticket("local", "7", "7", "Title", body, "open", "")))


@pytest.mark.parametrize(
    "body",
    [
        f"# Title\n\nDo it.\n\n{LIST}\n## Non-goals\n\n- other\n",
        "Do it.\r\n\r\n### Acceptance Criteria\r\n1. one\r\n2) two\r\n\r\n### Out of scope:\r\nother",
        "Do it.\n\n**Acceptance criteria:**\n* [ ] one\n* [x] two\n**Non-goals**\n+ other",
        "Do it.\nSUCCESS\u00a0CRITERIA\n- one\n\n- two\nNon-goals: other",
        "Do it. <!-- a -->\n## Non-goals\n- other\n## Done when\n<!-- hint\n\n- not this -->\n- one\n- two",
    ],
)
def test_the_form_reads_the_same_however_it_is_typed(body):
    assert read(body) == Terms("Do it.", [Criterion("one"), Criterion("two")], ["other"])


def test_with_no_paragraph_the_title_is_the_goal():
    assert read(LIST).goal == "Title"


def test_a_wrapped_item_and_a_single_line_are_one_criterion_each():
    assert read("Done when:\n- one,\n  wrapped").texts == ["one,\nwrapped"]
    assert read("**Done when:** `*.py` builds").texts == ["`*.py` builds"]


@pytest.mark.parametrize(
    "body",
    [
        f"## Acceptance criteria\n\n```gherkin\nGiven a\nThen b\n```\n{DONE}",
        f"## Acceptance criteria\n\nIt floors.\n{DONE}",
        f"## Acceptance criteria\n\n| in | out |\n|---|---|\n| 1 | 0 |\n{DONE}",
        f"## Requirements\n\n- floors\n\n{LIST}",
        f"## Anforderungen\n\n- floors\n{DONE}",
        f"It must floor.\n{DONE}",
        "## Acceptance criteria\n### AC1: floors\n- one\n### AC2: rounds",
        "## Acceptance criteria\n**API**\n- one\n\n**UI**\n- two",
        "## Acceptance criteria\n- API\n  - one\n  - two",
        f"{LIST}\nFuture work:\n\n- later",
        f"{LIST}Future work:\n- later",
        f"{LIST}\n## Acceptance criteria\n- three",
        f"Do it.\n\nAlso do that.\n\n{LIST}",
        f"Do these:\n- this\n\n{LIST}",
        f"{LIST}- ~~three~~",
        f"{LIST}- [ ]",
        "## Acceptance criteria\n\n_No response_",
        "## Acceptance criteria\nGiven a\nThen b",
        "## Acceptance criteria\n• one\n• two",
    ],
)
def test_anything_more_is_left_to_an_agent(body):
    assert read(body) is None


def test_no_line_of_a_ticket_that_code_reads_is_missing_from_its_terms():
    shapes = ["", "", "W", "- W", "- W", "1. W", "  W", "  - W", "## W", "**W**", "> W", "| W |", "```", "W:"]
    shapes += ["## Acceptance criteria", "Done when: W", "**Non-goals**"]
    chance, accepted = random.Random(1), 0
    for _ in range(4000):
        lines = [chance.choice(shapes).replace("W", f"w{n}x") for n in range(chance.randint(1, 7))]
        if terms := read("\n".join(lines)):
            accepted += 1
            assert all(f"w{n}x" in terms.fenced() for n, line in enumerate(lines) if f"w{n}x" in line), lines
    assert accepted > 200


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a <!-- b --> c", "a  c"),
        ("- `<!-- d -->` stays <!-- e -->", "- `<!-- d -->` stays "),
        ("```\n<!-- code -->\n```", "```\n<!-- code -->\n```"),
        ("a <!-- never closed", "a <!-- never closed"),
        ("a\n\n<!-- never closed\n\nb", "a\n\n"),
        ("| a <!-- b --> |\n|---|\n\n> c <!-- d -->", "| a  |\n|---|\n\n> c "),
    ],
)
def test_agents_are_shown_only_what_people_see(text, shown):
    assert markup.without_comments(text) == shown
