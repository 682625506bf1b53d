"""Runs any function, once for each element of its arguments. Each call is a workgroup of one."""

from collections.abc import Sequence
from typing import Any

from gloam.core.types import WORKGROUP, Pointer, Type
from gloam.devices.cpu.lanes import Array, Lanes, Tree, Wave, each_leaf, zeros
from gloam.devices.cpu.memory import Address, zeroed_copies
from gloam.devices.cpu.plan import Plan
from gloam.devices.cpu.session import Session, in_rows
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.stages import resources
from gloam.devices.protocol import Bindings
from gloam.ir.module import Global


def call(
    plan: Plan, count: int, arguments: Sequence[Tree | Global], bindings: Bindings, debug: Debug | None
) -> tuple[Tree, dict[int, Tree]]:
    """The results, and by position what each pointer argument ends up pointing to. Their leaves have `count` items.

    An argument is a resource in `bindings`, or a tree whose leaves are scalars or have `count` items. For a pointer,
    that is what it first points to.
    """
    function = plan.root.function
    parameters = function.body.parameters
    globals = resources([*plan.globals, *(each for each in arguments if isinstance(each, Global))], bindings)
    pointers = [
        position
        for position, parameter in enumerate(parameters)
        if isinstance(parameter.type, Pointer) and not isinstance(arguments[position], Global)
    ]

    def run(wave: Wave) -> Tree:
        def own(name: str, type: Type) -> Address:
            return Address(zeroed_copies(name, type, wave.numbers, wave.size), type)

        def share(items: Array) -> Lanes:
            return items[None, wave.first : wave.first + wave.size] if items.ndim else items

        globals.update({each: own(each.name, each.store_type) for each in plan.globals if each.space is WORKGROUP})
        values: list[Any] = [
            globals[each] if isinstance(each, Global) else each_leaf(share, each) for each in arguments
        ]
        for position in pointers:
            address = own(parameters[position].name, parameters[position].type.element)
            address.root.store(wave, wave.everyone, address, values[position])
            values[position] = address
        result = session.run(plan, wave, globals, values)
        pointees = [values[position].root.load(wave, values[position]) for position in pointers]
        return zeros(function.result) if result is None else result, *pointees

    with Session(plan.module, debug) as session:
        result, *pointees = in_rows(plan, range(count), Wave, run)
    return result, dict(zip(pointers, pointees, strict=True))
