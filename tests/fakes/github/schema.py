"""Executing queries against GitHub's published schema, with the limits that the schema does not state."""

import functools
import re

import graphql as gql

from support import ROOT

SCHEMA = ROOT / "tests/tools/node_modules/@octokit/graphql-schema/schema.graphql"
MAX_NODES = 500_000
RESOLVERS = {}


class Refusal(Exception):
    """What GitHub says no with: a GraphQL error of this type, or this REST status."""

    def __init__(self, message, type="UNPROCESSABLE", status=422):
        super().__init__(message)
        self.type, self.status = type, status


def not_found(what):
    return Refusal(f"Could not resolve to {what}.", "NOT_FOUND", 404)


def resolver(field):
    """`@resolver("Type.field")` on `function(hub, source, **arguments)`. A mutation's input is spread."""
    return lambda function: RESOLVERS.setdefault(field, function)


@functools.cache
def schema():
    # Descriptions are three quarters of the file.
    text = re.sub(r'(?s)""".*?"""', "", SCHEMA.read_text("utf-8"))
    built = gql.build_ast_schema(gql.parse(text, no_location=True), assume_valid=True)
    # GitHub's Int holds ids above 2^31.
    wide = gql.GraphQLScalarType("WideInt")
    for name in ("CheckRun", "CheckSuite", "WorkflowRun", "PullRequestReview", "PullRequestReviewComment"):
        built.type_map[name].fields["databaseId"].type = wide
    return built


@functools.cache
def _checked(query):
    try:
        document = gql.parse(query)
    except gql.GraphQLError as error:
        return None, [error]
    return document, gql.validate(schema(), document)


def execute(hub, query, variables=None):
    document, errors = _checked(query)
    if errors:
        return {"errors": [{"message": error.message} for error in errors]}
    if _size(document, variables or {}) > MAX_NODES:
        return {
            "errors": [{"type": "MAX_NODE_LIMIT_EXCEEDED", "message": "This query asks for too many nodes."}]
        }
    result = gql.execute_sync(
        schema(), document, hub, hub, variables, field_resolver=_resolve, type_resolver=_type_name
    )
    return {"data": result.data} | ({"errors": list(map(_error, result.errors))} if result.errors else {})


def _error(error):
    cause = error.original_error
    if cause and not isinstance(cause, Refusal | gql.GraphQLError):
        raise AssertionError(f"A fault in the fake at {error.path}: {cause!r}") from cause
    return {"type": getattr(cause, "type", None), "path": error.path, "message": error.message}


def _type_name(value, *_):
    return value["__typename"] if isinstance(value, dict) else type(value).__name__


def _resolve(source, info, **arguments):
    """A registered resolver; else the key, attribute or method of that name. A list is paged."""
    hub, name = info.context, info.field_name
    field = f"{info.parent_type.name}.{name}"
    if field in hub.forbidden:
        raise Refusal("Resource not accessible by integration", "FORBIDDEN")
    kind = gql.get_named_type(info.return_type).name
    paged = kind.endswith("Connection")
    paging = {key: arguments.pop(key, None) for key in ("first", "last", "after", "before")} if paged else {}
    if info.parent_type.name == "Mutation":
        arguments = {key: value for key, value in arguments["input"].items() if key != "clientMutationId"}
        hub.writes.append(name)
    if field in RESOLVERS:
        value = RESOLVERS[field](hub, source, **arguments)
    else:
        value = source.get(name) if isinstance(source, dict) else getattr(source, name, None)
        value = value(**arguments) if callable(value) else value
    if value is None and info.parent_type.name == "Mutation":
        assert field in RESOLVERS, f"The fake has no {field}"
        return {}
    return _page(value or [], info, **paging) if paged and not isinstance(value, dict) else value


def _page(items, info, first, last, after, before):
    asked = [
        part.name.value for part in info.field_nodes[0].selection_set.selections if hasattr(part, "name")
    ]
    size = first if first is not None else last
    if {"nodes", "edges"} & set(asked) and not (size and 1 <= size <= 100):
        raise Refusal(f"`{info.field_name}` needs a `first` or `last` of 1 to 100.", "EXCESSIVE_PAGINATION")
    start = int(after) + 1 if after else 0
    end = int(before) if before else None
    rows = list(enumerate(items))[start:end]
    rows = rows[-last:] if last else rows[:first]
    return {
        "totalCount": len(items),
        "nodes": [item for _, item in rows],
        "edges": [{"cursor": str(index), "node": item} for index, item in rows],
        "pageInfo": {
            "hasNextPage": bool(rows) and rows[-1][0] < len(items) - 1,
            "hasPreviousPage": bool(rows) and rows[0][0] > 0,
            "startCursor": str(rows[0][0]) if rows else None,
            "endCursor": str(rows[-1][0]) if rows else None,
        },
    }


def _size(document, variables):
    """The nodes that a query could return, multiplied through nesting."""
    fragments = {d.name.value: d for d in document.definitions if isinstance(d, gql.FragmentDefinitionNode)}

    def within(node):
        if isinstance(node, gql.FragmentSpreadNode):
            return within(fragments[node.name.value])
        inner = sum(map(within, node.selection_set.selections)) if node.selection_set else 0
        for argument in getattr(node, "arguments", None) or ():
            if argument.name.value in ("first", "last"):
                return (gql.value_from_ast_untyped(argument.value, variables) or 0) * (1 + inner)
        return inner

    return sum(within(d) for d in document.definitions if isinstance(d, gql.OperationDefinitionNode))
