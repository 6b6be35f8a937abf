"""Expressions as JSON data and as sympy objects."""

from dataclasses import fields
from typing import Any

from pathfair.expression.nodes import (
    ONE,
    Add,
    Expression,
    Indicator,
    Mean,
    Mul,
    Named,
    Output,
    Pool,
    Prob,
    Slot,
    Sum,
    Tilt,
    Value,
    names_of,
    nuisance_of,
    prob,
    walk,
)
from pathfair.expression.notation import ASCII
from pathfair.expression.symbols import Scope, Symbols


def to_dict(expression: Expression) -> dict[str, Any]:
    pools = [node.tilt for node in walk(expression) if isinstance(node, Pool)]
    positions = {node: position for position, node in enumerate(walk(*pools, expression))}

    def plain(value: object) -> Any:
        if isinstance(value, Expression):
            return positions[value]
        if isinstance(value, Slot):
            return {"name": value.name, "role": value.role}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return value if isinstance(value, str | int | float | None) else str(value)

    nodes = [
        {"type": type(node).__name__}
        | {field.name: plain(getattr(node, field.name)) for field in fields(node)}
        for node in positions
    ]
    return {"nodes": nodes, "root": positions[expression]}


def to_sympy(expression: Expression) -> Any:
    """A variable V takes the values 0 to n_V − 1. The functions are named like `p_{M|S,X}` and `mu_1`."""
    import sympy

    symbols = Symbols([expression], ASCII)

    def symbol(slot: Slot, scope: Scope) -> Any:
        return sympy.Symbol(symbols.slot(slot, scope))

    def function_name(node: Expression) -> str:
        def law(letter: str, *sides: tuple[str, ...]) -> str:
            return f"{letter}_{{{'|'.join(','.join(map(symbols.variable, side)) for side in sides if side)}}}"

        match node:
            case Prob(of, given):
                return law("p", names_of(of), names_of(given))
            case Mean(Value(name), given) if node.law is ONE:
                return law("E", (name,), names_of(given))
            case Output():
                return symbols.letter("f")
        return symbols.definitions.get(nuisance_of(node)) or symbols.letter("m", symbols.nodes.index(node))

    def convert(node: Expression, scope: Scope) -> Any:
        match node:
            case Add(terms):
                return sympy.Add(*(sympy.nsimplify(number) * convert(term, scope) for term, number in terms))
            case Mul(factors):
                return sympy.Mul(*(convert(factor, scope) ** power for factor, power in factors))
            case Sum() | Pool():
                over = node.over if isinstance(node, Sum) else node.tilt.of
                body = node.body if isinstance(node, Sum) else prob(over) * node.body
                inner = {**scope, **{slot: symbols.bind(slot, scope) for slot in over}}
                limits = [
                    (symbol(s, inner), 0, sympy.Symbol(f"n_{symbols.variable(s.name)}") - 1) for s in over
                ]
                return sympy.Sum(convert(body, inner), *limits)
            case Named(name, body):
                return convert(body, scope) if body.free else sympy.Symbol(symbols.letter(name))
            case Value(name):
                return symbol(Slot(name), scope)
            case Indicator():
                return sympy.KroneckerDelta(*(symbol(slot, scope) for slot in node.slots))
            case Prob() | Mean() | Tilt() | Output():
                return sympy.Function(function_name(node))(*(symbol(slot, scope) for slot in node.slots))
        return sympy.Integer(0)

    return convert(expression, {})
