"""Drawing a chain, the top changeset first."""

from mergewright import diffs
from mergewright.files import Json
from mergewright.github.pulls import Pull
from mergewright.text import count, one_line
from mergewright_carve.chain.chains import Chain, Layer


def rows(chain: Chain, found: dict[int, Pull]) -> list[Json]:
    """One for each changeset that has a branch or a pull request, from the bottom."""
    layers = {layer.number: layer for layer in chain.layers}
    result = []
    for number in sorted({*layers, *found}):
        row: Json = {"number": number, "branch": f"{chain.source}-{number}"}
        if pull := found.get(number):
            row |= {"title": pull.title, "pr": pull.number, "url": pull.url, "state": pull.state.lower()}
            row |= {"pr_base": pull.base, "pr_head": pull.head}
        result.append(row | (_of_layer(chain, layers[number]) if number in layers else {}))
    return result


def drawing(chain: Chain, found: dict[int, Pull], changesets: list[Json] | None = None) -> str:
    lines = []
    for row in reversed(changesets or rows(chain, found)):
        facts = []
        if "head" in row:
            facts += [f"{row['head'][:8]}, {count(row['files'], 'file')}, +{row['added']} -{row['removed']}"]
            facts += [count(row["fixes"], "fix commit")] * bool(row["fixes"])
        if "pr" in row:
            facts += [f"#{row['pr']} {row['state']} into {row['pr_base']}"]
            facts += ["differs from GitHub"] * (row["state"] == "open" and row.get("head") != row["pr_head"])
        bullet = "✓" if row.get("state") == "merged" else "○"
        lines += [f"{bullet} {row['branch']}  {one_line(row['title'])}", f"│   {', '.join(facts)}"]
    base = chain.stamp.base if chain.layers else found[min(found)].base
    return "\n".join([*lines, f"● {base}"])


def _of_layer(chain: Chain, layer: Layer) -> Json:
    changed = diffs.between(chain.repo, layer.parent, layer.tip.oid, 0)
    return {
        "title": layer.own.subject,
        "head": layer.tip.oid,
        "fixes": len(layer.fixes),
        "files": len(changed),
        "added": sum(file.count(b"+") for file in changed),
        "removed": sum(file.count(b"-") for file in changed),
    }
