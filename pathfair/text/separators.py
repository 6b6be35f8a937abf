"""Statements that share a line, and might have been meant as one.

dagitty reads `marital status -> income` as a lone node and an edge, and `a -> b, c` likewise, while
Graphviz reads the second as two edges. Inside a wrapper its own program's reading holds; outside,
nobody can tell what was meant.
"""

from collections.abc import Callable, Iterator

from lark import Token

from pathfair.text.collector import CIRCLE
from pathfair.text.names import unquote
from pathfair.text.source import Source, start
from pathfair.text.statements import Block, Chain, Item, Names, Operand, Port, first_token, last_token

# Is told a message, its spot, and the lone name that a slip would have left, if there is one.
Doubt = Callable[[str, int, str | None], None]


def check_separators(items: list[Item], source: Source, doubt: Doubt, *, in_braces: bool) -> None:
    for left, comma, right in _neighbours(items):
        end, beginning = last_token(left.operands[-1]), first_token(right.operands[0])
        gap = start(end) + len(end), start(beginning)
        if source.spans_lines(*gap):
            continue
        lone = [unquote(name) for name in map(_lone_name, (left, right)) if name]
        if comma:
            if len(lone) == 1 and (_lone_name(left) or left.arrows):
                group = f"{{{end} {beginning}}}"
                doubt(
                    f"A comma ends a statement. Write `{group}` for both nodes, or else `;`.", gap[0], lone[0]
                )
        elif source.text.startswith("o-", gap[1]) and beginning == "o" and _lone_name(left):
            raise source.error(CIRCLE.format("This edge"), gap[1])
        elif source.text.endswith("<-o", 0, gap[0]) and _lone_name(right):
            raise source.error(CIRCLE.format("This edge"), gap[0] - 1)
        elif end.type == "NAME" and not (in_braces and not left.arrows and not right.arrows):
            fix = f'If they are one name, quote it: "{unquote(end)} {unquote(beginning)}". Otherwise put'
            fix = fix if beginning.type == "NAME" else "Put"
            message = f"Nothing joins `{end}` and `{beginning}`. {fix} an arrow or `;` between them."
            doubt(message, gap[1], next(iter(lone), None))


def join_node_lists(items: list[Item], source: Source) -> list[Item]:
    """Reads commas as Graphviz does: `a, b -> c` is `{a b} -> c`."""
    joined: list[Item] = []
    for item in items:
        match joined[-2:]:
            case [Chain(attributes=None) as left, Token() as comma] if comma == "," and isinstance(
                item, Chain
            ):
                end, beginning = left.operands[-1], item.operands[0]
                if not isinstance(end, Block) and isinstance(beginning, Token | Port):
                    if left.arrows and item.arrows and end != beginning:
                        message = (
                            "Graphviz reads this comma as joining two nodes into a group, not as ending a "
                            "statement. Write `;` for two statements, or braces around a group."
                        )
                        raise source.error(message, start(comma))
                    if not (left.arrows and item.arrows):
                        operands: list[Operand] = left.operands
                        operands[-1:] = [_listed(end, beginning), *item.operands[1:]]
                        joined[-2:] = [Chain(operands, left.arrows or item.arrows, item.attributes)]
                        continue
        joined.append(item)
    return joined


def _listed(earlier: Token | Port | Names, name: Token | Port) -> Names:
    names = earlier if isinstance(earlier, Names) else Names([earlier])
    names.members.append(name)
    return names


def _neighbours(items: list[Item]) -> Iterator[tuple[Chain, bool, Chain]]:
    """Each chain that no attributes or semicolon end, whether a comma follows, and the next chain."""
    left, comma = None, False
    for item in items:
        if isinstance(item, Chain):
            if left:
                yield left, comma, item
            left, comma = item if item.attributes is None else None, False
        elif item == ",":
            comma = True
        else:
            left = None


def _lone_name(chain: Chain) -> Token | None:
    operand = chain.operands[0]
    return operand if isinstance(operand, Token) and not chain.arrows and chain.attributes is None else None
