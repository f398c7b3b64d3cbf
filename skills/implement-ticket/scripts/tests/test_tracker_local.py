import random

import pytest

from mergewright import codec
from mergewright.errors import Blocked, Usage
from mergewright_ticket.trackers import Blocker, Ticket
from mergewright_ticket.trackers.local import LocalTracker


@pytest.fixture
def tickets(tmp_path):
    def write(**files):
        (tmp_path / "tickets").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / f"tickets/{name}.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        return LocalTracker(tmp_path)

    return write


@pytest.mark.parametrize("name", ["007", "7", "#7", "007.md", "tickets/007.md", "./tickets/007.md"])
def test_a_ticket_is_found_by_id_number_or_path(tickets, name):
    ticket = tickets(**{"007": "# Spy\n"}).read(name)
    assert (ticket.id, ticket.title, ticket.url) == ("007", "Spy", "tickets/007.md")
    assert codec.decode(Ticket, codec.encode(ticket)) == ticket


@pytest.mark.parametrize(
    "links",
    [
        "blocked_by: [a, b]",
        "blocked-by: a, B",
        "Blocked By:\n  - a.md  # first\n  - tickets/b.md",
        "dependsOn: ['#a', [[b]]]\nlabels: [x]",
    ],
)
def test_blockers_are_read_however_they_are_typed(tickets, links):
    tracker = tickets(a="---\nstatus: Done\n---", b="---\nstatus: Won't fix\n---", c=f"---\n{links}\n---\n")
    assert tracker.read("c").blockers == (Blocker("a", "done"), Blocker("b", "cancelled"))


def test_blocks_points_the_other_way_and_a_missing_blocker_is_unknown(tickets):
    tracker = tickets(a="---\nblocks: b\n---", b="---\nblocked_by: gone\n---")
    assert tracker.read("b").waiting_for == [Blocker("a", "open"), Blocker("gone", "unknown")]


@pytest.mark.parametrize(
    ("matter", "cause"),
    [
        ("blocked_by: #12", "as a comment"),
        ("blocked_by:\n  - 11\n  - #12", "as a comment"),
        ("bloked_by: a", "did you mean 'blocked_by'"),
        ("state: done", "did you mean 'status'"),
        ("status: closed", "open, done or cancelled"),
        ("status:done", "space after each colon"),
        ("parent: [a, b]", "one parent"),
        ("Status: open\nstatus: done", "twice"),
        ("title: Fix: this", "line 2"),
    ],
)
def test_ambiguous_front_matter_is_refused_with_its_cause(tickets, matter, cause):
    with pytest.raises(Usage, match=f"tickets/a.md.*{cause}"):
        tickets(a=f"---\n{matter}\n---\n").read("a")


def test_a_broken_file_stops_only_the_tickets_that_it_names(tickets):
    tracker = tickets(epic="", other="", child="---\nparent: epic\n---\n".encode("utf-16"))
    assert tracker.read("other").state == "open"
    with pytest.raises(Usage, match=r"child\.md is not UTF-8"):
        tracker.family("epic")


def test_a_family_has_parents_first_and_a_loop_of_parents_is_refused(tickets):
    tracker = tickets(z="", b="---\nparent: z\n---", a="---\nparent: b\n---")
    assert [(one.id, one.is_epic) for one in tracker.family("z")] == [("z", True), ("b", True), ("a", False)]
    with pytest.raises(Usage, match="its own ancestor"):
        tickets(z="---\nparent: a\n---").family("z")


def test_marking_done_changes_only_the_status(tickets, tmp_path):
    choose = random.Random(1).choice
    for _ in range(150):
        before, after = (
            choose(["", "title: 'é 😀 status: open'\n", "# note\n"]),
            choose(["", "x:\n  status: open\n"]),
        )
        old, new = choose(
            [
                ("status: open  # why\n", "status: done  # why\n"),
                ('Status : "In progress"\n', "Status : done\n"),
                ("status:\n", "status: done\n"),
                ("", ""),
            ]
        )
        added = "" if old else "status: done\n"
        start, end = choose(["", "\ufeff", "\n"]), choose(["", "status: open\n---\nbody \u2028"])
        newline = choose(["\n", "\r\n", "\r"])
        was, wanted = (
            f"{start}---\n{before}{line}{after}{last}---\n{end}".replace("\n", newline).encode()
            for line, last in ((old, ""), (new, added))
        )
        tracker = tickets(a=was)
        tracker.mark_done(tracker.read("a"))
        assert (tmp_path / "tickets/a.md").read_bytes() == wanted


def test_marking_done_adds_front_matter_and_leaves_a_cancelled_ticket(tickets, tmp_path):
    tracker = tickets(a="\ufeff# A\r\nbody", b="")
    tracker.mark_done(tracker.read("a"))
    assert (
        tmp_path / "tickets/a.md"
    ).read_bytes() == "\ufeff---\r\nstatus: done\r\n---\r\n# A\r\nbody".encode()
    ticket = tracker.read("b")
    with pytest.raises(Blocked, match="cancelled"):
        tickets(b="---\nstatus: cancelled\n---").mark_done(ticket)


def test_a_blocker_named_in_the_body_counts_and_a_missing_parent_is_said(tickets, capsys):
    body = "**Blocked by:** #a and `b`.\n\nDepends on what the team decides.\n"
    tracker = tickets(a="", b="", c=body, d="---\nparent: nowhere\n---\n")

    (ticket,) = tracker.family("c")

    assert [blocker.id for blocker in ticket.blockers] == ["a", "b"]
    assert "nowhere" in capsys.readouterr().err


@pytest.mark.parametrize(
    "said",
    [
        "## Blocked by\r\n\r\n- `a`\r\n- [ ] 012-b: its table\r\n\r\n## Notes\r\n\r\n- c",
        "Depends on: [the first](a.md) and [[012-b|the second]]",
        "**Dependencies:** a (for the table); #12",
        "> Blocked by #a #12 (see #c)",
        "## Dependencies\n- Blocked by: a\n- **Depends on:** #12\n- Blocks: #c",
        "- Blocked by: a, 12\n- c",
        "## Blocked by\n- a: it adds the table\n  that this reads (see\n  #c)\n- 12\n\nLater\n- c",
        "## Blocked by\n1. a\n\n\tIt adds these:\n2. 12\n## Notes\n- c",
        "## Blocked by\n- a: it adds the table\nthat this reads\n- 12\nNotes:\n- c",
        "Blocked by:\n  - a,\n    #12\n\n  Later\n  - c",
    ],
)
def test_blockers_in_the_body_are_read_however_they_are_typed(tickets, said):
    tracker = tickets(**{"a": "", "012-b": "", "c": "", "d": said, "e": "Blocked by #99, I think."})
    assert {blocker.id for blocker in tracker.read("d").blockers} == {"a", "012-b"}
    assert tracker.read("e").blockers == (Blocker("#99", "unknown"),)
