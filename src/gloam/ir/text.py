"""A module as text, for tests and for people who work on the compiler."""

from gloam.core.constants import Constant
from gloam.core.types import VOID, Value
from gloam.ir.module import Block, Call, Construct, Function, Global, Instruction, Module, Parameter, Varying


def module_text(module: Module) -> str:
    lines = _function(module.prelude) if module.prelude.value_count else []
    for override in module.overrides:
        default = module.derived.get(override) or override.default
        lines.append(f"override {_typed(override)}" + ("" if default is None else f" = {_value(default)}"))
    lines += [_global(variable) for variable in module.globals]
    for function in module.functions:
        lines += ["", *_function(function)]
    for entry in module.entry_points:
        size = "".join([f" {_value(each)}" for each in entry.workgroup_size])
        inputs, outputs = [", ".join([_varying(each) for each in side]) for side in (entry.inputs, entry.outputs)]
        lines += ["", f"{entry.stage} {entry.name}{size} = {entry.function.name}({inputs}) -> ({outputs})"]
    return "\n".join(lines).lstrip("\n") + "\n"


def _global(variable: Global) -> str:
    binding = f" at {variable.group}:{variable.binding}" if variable.binding >= 0 else ""
    varying = "" if variable.varying is None else f" at {_varying(variable.varying)}"
    initializer = "" if variable.initializer is None else f" = {_value(variable.initializer)}"
    return f"global {_typed(variable)}{binding}{varying}{initializer}"


def _varying(varying: Varying) -> str:
    return varying.builtin or f"location {varying.location}"


def _function(function: Function) -> list[str]:
    return [f"function {function.name}({_list(function.body.parameters)}) -> {function.result}", *_block(function.body)]


def _block(block: Block) -> list[str]:
    return ["  " + line for instruction in block.instructions for line in _instruction(instruction)]


def _instruction(instruction: Instruction) -> list[str]:
    head = f"call {instruction.callee.name}" if isinstance(instruction, Call) else instruction.op.name
    head += f"[{instruction.immediate}]" if instruction.immediate else ""
    head = f"{head} {', '.join([_value(operand) for operand in instruction.operands])}".rstrip()
    if not isinstance(instruction, Construct):
        return [head if instruction.type is VOID else f"{_typed(instruction)} = {head}"]
    lines = [f"{_list(instruction.results)} = {head}" if instruction.results else head]
    for block in instruction.blocks:
        cases = "".join([f" {case}" for case in block.cases]) + (" default" if block.is_default else "")
        lines += [f"block{cases}" + (f"({_list(block.parameters)})" if block.parameters else ""), *_block(block)]
    return lines


def _list(parameters: list[Parameter]) -> str:
    return ", ".join([_typed(parameter) for parameter in parameters])


def _typed(value: Value) -> str:
    return f"{_value(value)}: {value.type}"


def _value(value: Value) -> str:
    if isinstance(value, Constant):
        return repr(value)
    return f"@{value.name}" if value.id < 0 else f"%{value.name}{'.' if value.name else ''}{value.id}"
