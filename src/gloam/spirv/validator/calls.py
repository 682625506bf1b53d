"""The graph of calls: which entry points reach each function, and whether any function reaches itself."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.validator.model import NO_FUNCTION, EntryPoint, Function
from gloam.spirv.validator.module import Module
from gloam.spirv.validator.stages import BITS

CODE: Final = "function"


def function_named(module: Module, id: i64) -> Function:
    found = module.find(id)
    return module.instructions[found.number + 1].function if found.opcode == op.Function else NO_FUNCTION


def read_headings(module: Module) -> None:
    for instruction in module.headings:
        sets_mode = instruction.opcode in (op.ExecutionMode, op.ExecutionModeId)
        first = int(instruction.opcode == op.ConditionalEntryPointINTEL)
        function = function_named(module, instruction.operand(0 if sets_mode else first + 1))
        if function is NO_FUNCTION or instruction.number > module.functions[0].number:
            continue
        if sets_mode:
            function.modes[instruction.operand(1)] = instruction.number
        else:
            module.entry_points.append(EntryPoint(instruction, function, BITS[instruction.operand(first)], first))


def link_calls(module: Module, caller: Function) -> None:
    distinct = vec[i64]()
    for id in caller.calls:
        callee = function_named(module, id)
        if callee is not NO_FUNCTION and callee.last_caller != caller.number:
            callee.last_caller = caller.number
            distinct = append(distinct, id)
    caller.calls = distinct


def link_entry_points(module: Module) -> None:
    read_headings(module)
    for function in module.functions:
        link_calls(module, function)
    for index, entry in enumerate(module.entry_points):
        entry.function.models |= entry.stage
        bit = 1 << index
        pending = [entry.function]
        for function in pending:
            if not function.entry_points & bit:
                for id in function.calls:
                    callee = function_named(module, id)
                    callee.caller_count += int(function.entry_points == 0)
                    pending.append(callee)
                function.entry_points |= bit
                function.stages |= entry.stage


def check_recursion(module: Module) -> None:
    """Peels off the functions that nothing left calls. Whatever remains is in a cycle, or below one."""
    peeled = [function for function in module.functions if function.entry_points and not function.caller_count]
    for function in peeled:
        for id in function.calls:
            callee = function_named(module, id)
            callee.caller_count -= 1
            if not callee.caller_count:
                peeled.append(callee)
    remaining = [function for function in module.functions if function.caller_count]
    if remaining:
        caller_of = {function_named(module, id): each for each in remaining for id in each.calls}
        function = next(iter(caller_of))
        for _ in remaining:  # Enough steps up to be inside the cycle.
            function = caller_of[function]
        declaration = module.instructions[function.number]
        message = f"{module.name(declaration.id)} is recursive, which Vulkan forbids"
        module.error(declaration, CODE, message, "None-04634")
