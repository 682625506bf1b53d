"""Makes a module of what some roots need."""

from gloam.core.constants import Override, u32
from gloam.core.types import Array, Buffer, Value
from gloam.front.wgsl import tokens
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.dependencies import in_dependency_order
from gloam.front.wgsl.entry_points import variables_in
from gloam.front.wgsl.lower_expressions import Lowered
from gloam.front.wgsl.lower_statements import FunctionLowerer
from gloam.front.wgsl.tree import Declaration, Expression, Function, Structure, Valued
from gloam.front.wgsl.type_specifiers import named_override
from gloam.ir import module as ir


def lower_module(checker: Checker, roots: list[Declaration], debug: bool) -> ir.Module:
    module = ir.Module(checker.reporter.sources, checker.types)
    lowered = Lowered(module)
    prelude = FunctionLowerer(lowered, module.prelude, False)
    for declaration in in_dependency_order(checker, roots):
        if isinstance(declaration, Function):
            function = ir.Function(declaration.name, declaration.type, declaration.span)
            FunctionLowerer(lowered, function, debug).lower_function(declaration)
            lowered.functions[declaration] = function
            module.functions.append(function)
        elif isinstance(declaration, Structure):
            module.structs.append(declaration.type)
        elif isinstance(declaration, Valued) and declaration.keyword == tokens.VAR:
            module.globals.append(_variable(checker, prelude, declaration))
        elif isinstance(declaration, Valued) and declaration.override is not None and declaration.value is None:
            module.overrides.append(declaration.override)
            if declaration.initializer is not None and declaration.initializer.value is None:
                module.derived[declaration.override] = prelude.value(declaration.initializer)
    for root in roots:
        if isinstance(root, Function) and root.stage:
            module.entry_points.append(_entry_point(checker, prelude, root))
    return module


def _variable(checker: Checker, prelude: FunctionLowerer, declaration: Valued) -> ir.Global:
    type = declaration.type
    variable = ir.Global(checker.types, declaration.name, declaration.space, type, declaration.access, declaration.span)
    variable.group, variable.binding = declaration.group, declaration.binding
    if declaration.initializer is not None:
        variable.initializer = prelude.value(declaration.initializer)
    length = type.length if isinstance(type, (Array, Buffer)) else None
    if isinstance(length, Override) and length in checker.sizes:
        _derive(prelude, length, checker.sizes[length])
    prelude.lowered.variables[declaration] = variable
    return variable


def _derive(prelude: FunctionLowerer, override: Override, expression: Expression) -> Override:
    module = prelude.lowered.module
    if override not in module.derived:
        module.overrides.append(override)
        module.derived[override] = prelude.value(expression)
    return override


def _entry_point(checker: Checker, prelude: FunctionLowerer, function: Function) -> ir.EntryPoint:
    lowered = prelude.lowered
    entry = ir.EntryPoint(function.name, function.stage, lowered.functions[function])
    entry.inputs, entry.outputs = function.inputs, function.outputs
    entry.globals = [lowered.variables[variable] for variable in variables_in(checker, function.variables)]
    if function.workgroup_size:
        entry.workgroup_size = ([_size(prelude, size) for size in function.workgroup_size] + [u32(1), u32(1)])[:3]
    if function.subgroup_size is not None:
        entry.subgroup_size = _size(prelude, function.subgroup_size)
    return entry


def _size(prelude: FunctionLowerer, size: Expression) -> Value:
    if size.value is not None:
        return u32(size.value.integer)
    return named_override(size) or _derive(prelude, Override(size.type, "", -1, None, size.span), size)
