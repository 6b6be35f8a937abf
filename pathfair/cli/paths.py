"""`pathfair paths`."""

from itertools import islice

import click

import pathfair as pf
from pathfair.cli import options
from pathfair.cli.console import echo, echo_json
from pathfair.cli.options import Options
from pathfair.cli.questions import as_options, check_roles, read_graph
from pathfair.identification.reasons import number


@click.command("paths")
@click.argument("graph")
@options.group("roles", options.SENSITIVE, options.OUTCOME)
@click.option(
    "--examples",
    "most",
    type=click.IntRange(0, 10**6),
    default=5,
    metavar="N",
    help="Paths to list in each group.  [default: 5]",
)
@options.formats("json")
def command(graph: str, roles: Options, most: int, form: str) -> None:
    """List the groups of paths whose effects are identified.

    The effect along any choice of whole groups is identified, and along part of a group it is not. Each
    group comes with the options that ask for it.

    \b
    Examples:
      pathfair paths graph.txt --sensitive sex --outcome income
      pathfair paths graph.txt --examples 100 --format json
    """
    declared = read_graph(graph)
    check_roles(declared, roles)
    groups = [
        {
            "route": group.route,
            "unfair": group.unfair,
            "options": as_options(group),
            "count": group.paths.count("unfair"),
            "examples": list(islice(group.paths.examples("unfair"), most)),
        }
        for group in pf.path_groups(declared, **roles)
    ]
    ends = {role: roles.get(role) or getattr(declared.marks, role)[0] for role in ("sensitive", "outcome")}
    if form == "json":
        echo_json(ends | {"groups": groups})
    else:
        echo(_text(groups, **ends))


def _text(groups: list[Options], sensitive: str, outcome: str) -> str:
    if not groups:
        return f"No causal path leads from {sensitive} to {outcome}, so every effect is zero."
    paths = _counted(sum(group["count"] for group in groups), "path")
    lines = [f"{paths} from {sensitive} to {outcome}, in {_counted(len(groups), 'identified group')}"]
    for group in groups:
        lines += ["", f"{group['options']}  ({_counted(group['count'], 'path')})"]
        lines += [f"    {' → '.join(path)}" for path in group["examples"]]
        if 0 < len(group["examples"]) < group["count"]:
            lines.append(f"    and {number(group['count'] - len(group['examples']))} more")
    return "\n".join(lines)


def _counted(count: int, noun: str) -> str:
    return f"{number(count)} {noun}{'s' * (count != 1)}"
