"""The related list, through real repositories."""

import os
import random

import pytest

from mergewright import diffs, syntax
from mergewright.git import Repo
from mergewright.review import related
from mergewright.review.related import objects
from support.repos import GitRepo

PRICE = "def net_price(item):\n    return item.cost\n"
NEW_PRICE = "def net_price(item, rate):\n    return item.cost * rate\n"
USER = "from price import net_price\n\nprint(net_price(1))\n"


def find(repo, base="HEAD~", head="HEAD", **options):
    found = Repo.find(repo.path)
    base, head = found.commit(base), found.commit(head)
    return related.find(found, base, head, diffs.between(found, base, head), **options)


def reasons(repo, **options):
    return {file["path"]: file["why"] for file in find(repo, **options).files}


def change(repo, before, after):
    repo.commit(before)
    repo.commit(after)
    return repo


def test_each_kind_of_tie_is_named_and_strangers_are_left_out(repo):
    before = {
        "shop/price.py": "def net_price(item):\n    log('price.quoted')\n    return round_cents(item.cost)\n",
        "shop/cart.py": USER,
        "shop/money.py": "def round_cents(amount):\n    return amount\n",
        "shop/weather.py": "def forecast():\n    return None\n",
        "legacy/old.py": "def net_price(thing):\n    return 0\n",
        "tests/test_price.py": "def test_it():\n    pass\n",
        "alerts.yaml": "on: price.quoted\n",
        "poetry.lock": "net_price price.quoted\n",
    }
    after = {"shop/price.py": "def net_price(item, n):\n    log('quote')\n    return round_cents(n)\n"}
    assert reasons(change(repo, before, after)) == {
        "shop/cart.py": "uses `net_price`, redeclared in shop/price.py",
        "shop/money.py": "declares `round_cents`, named on a changed line",
        "legacy/old.py": "also declares `net_price`, changed in shop/price.py",
        "tests/test_price.py": "a test named after shop/price.py",
        "alerts.yaml": "has the string `price.quoted`, as a removed line did",
    }
    assert find(repo).shared == [{"name": "net_price", "path": "shop/price.py", "users": ["shop/cart.py"]}]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (
            "py",
            "class Till:\n    async def sumUp(\n        self,\n    ):\n        x = 1\n        return OLD\n",
        ),
        ("go", "func (t *Till) sumUp(a int) int {\n\treturn OLD\n}\n"),
        ("ts", "export class Till {\n  private sumUp<T>(a: T): number {\n    return OLD\n  }\n}\n"),
        ("js", "export const sumUp = (a) => {\n  return OLD\n}\n"),
        ("rs", "impl Till {\n    pub(crate) fn sumUp(&self) -> u8 {\n        OLD\n    }\n}\n"),
        ("java", "class Till {\n  public List<T> sumUp(int a) throws Bad {\n    return OLD;\n  }\n}\n"),
        (
            "cs",
            "class Till\r\n{\r\n  public int sumUp(int a)\r\n  {\r\n    return OLD;\r\n  }\r\n}\r\n",
        ),
        ("c", "\ufeffstatic char *sumUp(int a)\n{\n    return OLD;\n}\n"),
        ("rb", "def self.sumUp\n  OLD\nend\n"),
        ("sh", "sumUp() {\n  echo OLD\n}\n"),
    ],
)
def test_a_changed_body_finds_callers_in_any_language(repo, suffix, source):
    before = {f"a.{suffix}": source, f"b.{suffix}": "\tx(sumUp(1))\n", f"c.{suffix}": "// sumUp(1)\n"}
    change(repo, before, {f"a.{suffix}": source.replace("OLD", "NEW")})
    assert find(repo).shared == [{"name": "sumUp", "path": f"a.{suffix}", "users": [f"b.{suffix}"]}]


def test_a_common_name_needs_more_than_its_spelling(repo):
    door = "class Door:\n    def close(self):\n        return 1\n"
    before = {
        "door.py": door,
        "hall.py": "from door import Door\nDoor().close()\n",
        "log.py": "open('x').close()\n",
    }
    change(repo, before, {"door.py": door.replace("1", "2")})
    assert [(one["name"], one["users"]) for one in find(repo).shared] == [
        ("close", ["hall.py"]),
        ("Door", ["hall.py"]),
    ]


def test_a_go_name_belongs_to_the_package_that_is_imported(repo):
    source = "package context\n\nfunc Open() int {\n\treturn 1\n}\n"
    user = 'package x\n\nimport (\n\t"{}"\n)\n\nvar c = context.Open()\n'
    before = {"a/a.go": user.format("example.com/app/context"), "b/b.go": user.format("context")}
    change(repo, {"context/open.go": source, **before}, {"context/open.go": source.replace("1", "2")})
    assert find(repo).shared == [{"name": "Open", "path": "context/open.go", "users": ["a/a.go"]}]


def test_removed_names_come_first_and_their_manual_is_not_crowded_out(repo):
    users = {f"use{n}.py": "import api\napi.keep_me(api.widen_me(1))\n" for n in range(40)}
    api = "def keep_me():\n    return {}\n\ndef widen_me(\n    {},\n):\n    pass\n"
    before = {"api.py": api.format(1, "a") + "\ndef drop_me():\n    pass\n", **users}
    before |= {"z.py": "drop_me()\n", "manual.md": "Call drop_me.\n"}
    change(repo, before, {"api.py": api.format(2, "b")})
    assert [one["name"] for one in find(repo).shared] == ["drop_me", "widen_me", "keep_me"]
    assert len(find(repo).shared[1]["users"]) == related.MAX_USERS
    assert len(reasons(repo)) == 25
    assert reasons(repo)["manual.md"] == "mentions `drop_me`, removed from api.py"
    assert list(reasons(repo, limit=3)) == list(reasons(repo))[:3]


def test_deleting_or_moving_a_file_finds_its_users(repo):
    before = {"price.py": PRICE, "cart.py": USER, "tax.py": "pass\n", "bill.py": "import tax\n"}
    assert reasons(change(repo, before, {"price.py": None, "tax.py": None, "duty.py": "pass\n"})) == {
        "cart.py": "uses `net_price`, removed from price.py",
        "bill.py": "imports `tax`, the name of a changed file",
    }


def test_history_counts_only_up_to_the_base(repo):
    for n in range(3):
        base = repo.commit({"logo.png": b"\0%d" % n, "credits.txt": f"{n}\n", "later.txt": "x\n"})
    head = repo.commit({"logo.png": b"\0new"})
    for n in range(4):
        repo.commit({"logo.png": b"\0later%d" % n, "later.txt": f"{n}\n"})
    assert reasons(repo, base=base, head=head) == {"credits.txt": "changed with logo.png in 3 recent commits"}


def test_odd_paths_and_contents_in_a_sha256_repository(tmp_path):
    repo = GitRepo.create(tmp_path / "repo", "--object-format=sha256")
    odd = [":a\tb\n*.py", os.fsdecode(b"caf\xe9.py"), "-é/x y.py"]
    before = {"price.py": PRICE, **dict.fromkeys(odd, USER.encode() + b"# \xff\r\n"), "empty.py": ""}
    before |= {"binary.py": b"\0" + USER.encode(), "huge.py": USER + "x" * objects.MAX_FILE}
    (repo.path / "link.py").symlink_to("net_price(1)")
    repo.commit(before)
    repo.write({"price.py": NEW_PRICE})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 64},module", "price.py")
    repo.git("commit", "--message", "Change")
    assert set(reasons(repo)) == set(odd)


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_an_incomplete_clone_is_read_as_it_is(repo, tmp_path, option):
    repo.commit({"price.py": "", "cart.py": ""})
    change(repo, {"price.py": PRICE, "cart.py": USER, "far/user.py": USER + "\n"}, {"price.py": NEW_PRICE})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--sparse", option, repo.path.as_uri(), tmp_path / "clone")
    clone = GitRepo(tmp_path / "clone")
    clone.git("diff", "HEAD~", "HEAD")  # fetches what the diff itself needs

    def stored():
        return {path: path.stat().st_mtime_ns for path in (clone.path / ".git").rglob("*")}

    before = stored()
    assert set(reasons(clone)) == {"cart.py", *(["far/user.py"] if "depth" in option else [])}
    assert stored() == before


def test_a_repository_past_the_limit_keeps_the_nearest_files(repo, monkeypatch):
    before = {"z/price.py": PRICE, "z/cart.py": USER, "a/far.py": USER}
    monkeypatch.setattr(objects, "MAX_TEXT", len(NEW_PRICE + USER))
    assert set(reasons(change(repo, before, {"z/price.py": NEW_PRICE}))) == {"z/cart.py"}


def test_no_change_has_nothing_related(repo):
    assert find(repo, base="HEAD") == related.Related([], [])


@pytest.mark.parametrize("seed", range(4))
def test_what_a_reason_quotes_is_in_the_file(repo, seed):
    chance = random.Random(seed)
    forms = ["def {}():", "    {}()", "x = '{}'", "# {}", "", ")", "import {}", "{} = (", "\r", "+{}"]

    def files(count):
        def line():
            return chance.choice(forms).format(f"name_{chance.randrange(25)}")

        paths = [f"d{n % 3}/f{n}.{('py', 'go', 'md')[n % 4 % 3]}" for n in chance.sample(range(20), count)]
        return {path: "\n".join(line() for _ in range(chance.randrange(12))) for path in paths}

    change(repo, files(20), after := files(4))
    found = reasons(repo)
    assert found
    for path, why in found.items():
        assert path not in after
        assert all(quoted in repo.read(path) for quoted in why.split("`")[1::2])
    for shared in find(repo).shared:
        assert all(
            syntax.words(repo.read(path).encode()) >= {shared["name"].encode()} for path in shared["users"]
        )
