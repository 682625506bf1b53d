"""Writes a function: its constructs become structured control flow, and their parameters become phis."""

from typing import Final

from librt.strings import BytesWriter

from gloam.back.spirv.declarations import Declarations
from gloam.back.spirv.images import ON_TEXTURES, write_texture_operation
from gloam.back.spirv.instructions import InstructionWriter
from gloam.back.spirv.raw import write_raw
from gloam.back.spirv.words import patch, put, put_list, string
from gloam.core import ops
from gloam.core.types import Value, scalar_of
from gloam.ir.module import (
    PREFER_BRANCHES,
    PREFER_FLAT,
    Block,
    Call,
    Construct,
    Function,
    Instruction,
    Parameter,
    is_fusible,
)
from gloam.ir.raw import Raw
from gloam.source.files import SourceFile, span_start
from gloam.spirv import op
from gloam.spirv.enums import Decoration, StorageClass

MAX_PHI_OPERANDS: Final = 65000  # An instruction has at most 65535 words.
CONTROLS: Final = PREFER_FLAT | PREFER_BRANCHES  # The IR numbers them as SPIR-V does, for loops and selections alike.


class Label:
    """A block that jumps go to, with the block that each comes from and the ids that it passes."""

    def __init__(self, id: int) -> None:
        self.id = id
        self.edges: list[tuple[int, list[int]]] = []


class Loop:
    def __init__(self, header: Label, continuing: Label, merge: Label) -> None:
        self.header = header
        self.continuing = continuing
        self.merge = merge
        self.in_continuing = False
        self.last_break: Instruction | None = None  # It is written together with the REPEAT that follows it.


class FunctionWriter(InstructionWriter):
    def __init__(
        self,
        declarations: Declarations,
        function: Function,
        functions: dict[Function, int],
        files: dict[SourceFile, int],
        section: BytesWriter,
    ) -> None:
        super().__init__(declarations, function)
        self.function = function
        self.functions = functions
        self.files = files
        self.section = section  # Variables must come first in a function, so they go there ahead of `code`.
        self.label = 0
        self.line = 0
        self.yields: list[Label] = []
        self.breaks: list[Label] = []
        self.loops: list[Loop] = []

    def write(self) -> int:
        declarations, function, into = self.declarations, self.function, self.section
        id = declarations.new_id()
        declarations.name(id, function.name)
        result = declarations.type(function.result)
        parameters = function.body.parameters
        types = [declarations.type(parameter.type) for parameter in parameters]
        put(into, op.Function, result, id, 0, declarations.unique(op.TypeFunction, 0, [result] + types))
        for parameter, type in zip(parameters, types):
            put(into, op.FunctionParameter, type, self._define(parameter, declarations.new_id()))
        self.label = declarations.new_id()
        put(into, op.Label, self.label)
        self._block(function.body)
        into.write(self.code.getvalue())
        put(
            into,
            op.FunctionEnd,
        )
        return id

    def _define(self, value: Value, id: int) -> int:
        self.ids[value.id] = id
        if self.declarations.debug and id:
            self.declarations.name(id, value.name)
        return id

    def _block(self, block: Block) -> None:
        for instruction in block.instructions:
            operation = instruction.op
            if self.declarations.debug and instruction.span and operation.effect != ops.JUMPS:
                self._mark_line(instruction.span)
            if isinstance(instruction, Construct):
                if operation is ops.LOOP:
                    self._loop(instruction)
                else:
                    self._selection(instruction)
            elif operation.effect == ops.JUMPS or operation is ops.BREAK_IF:
                self._jump(instruction)
            elif isinstance(instruction, Call):
                arguments = [self.functions[instruction.callee]] + self.all_ids(instruction.operands)
                self._define(instruction, self.result_of_list(op.FunctionCall, instruction.type, arguments))
            elif isinstance(instruction, Raw):
                self._define(instruction, write_raw(self, instruction))
            elif operation is ops.VARIABLE:
                id = self._define(instruction, self.declarations.new_id())
                put(self.section, op.Variable, self.declarations.type(instruction.type), id, StorageClass.Function)
                put(self.code, op.Store, id, self.id(instruction.operands[0]))
            else:
                id = self._define(
                    instruction,
                    write_texture_operation(self, instruction)
                    if ON_TEXTURES[operation.index]
                    else self.compute(instruction),
                )
                if self.declarations.module.is_precise and is_fusible(instruction):
                    self.declarations.decorate(id, Decoration.NoContraction)

    def _mark_line(self, span: int) -> None:
        declarations = self.declarations
        file = declarations.module.sources.file_of(span)
        line = file.line_of(span_start(span))
        if file.base + line != self.line:
            self.line = file.base + line
            if file not in self.files:
                self.files[file] = declarations.new_id()
                put_list(declarations.strings, op.String, [self.files[file]] + string(file.path))
            put(
                self.code,
                op.Line,
                self.files[file],
                line,
                span_start(span) - file.base - file.line_range(line)[0] + 1,
            )

    def _new_label(self) -> Label:
        return Label(self.declarations.new_id())

    def _start(self, id: int) -> None:
        self.label, self.line = id, 0
        put(self.code, op.Label, id)

    def _edge(self, target: Label, values: list[Value]) -> int:
        target.edges.append((self.label, self.all_ids(values)))
        return target.id

    def _arrive(self, label: Label, parameters: list[Parameter]) -> None:
        self._start(label.id)
        for index, parameter in enumerate(parameters):
            if len(label.edges) == 1:
                self.ids[parameter.id] = label.edges[0][1][index]
                continue
            operands: list[int] = []
            for origin, ids in label.edges:
                operands += [ids[index], origin]
            if len(operands) > MAX_PHI_OPERANDS:
                self.declarations.refuse(
                    self.function.span, "limit", f"more than {MAX_PHI_OPERANDS // 2} paths meet in this function"
                )
            self._define(parameter, self.result_of_list(op.Phi, parameter.type, operands))

    def _selection(self, construct: Construct) -> None:
        merge = self._new_label()
        is_if = construct.op is ops.IF
        selector = construct.operands[0]
        labels: list[int] = []
        for block in construct.blocks:
            first = block.instructions[0]
            # An empty arm needs no block, unless both are: a phi cannot tell two edges from one block apart.
            is_empty = first.op is ops.YIELD and not merge.edges
            labels.append(self._edge(merge, first.operands) if is_empty else self.declarations.new_id())
        put(self.code, op.SelectionMerge, merge.id, construct.immediate & CONTROLS)
        if is_if:
            put(self.code, op.BranchConditional, self.id(selector), labels[0], labels[1])
        else:
            put_list(self.code, op.Switch, [self.id(selector)] + _cases(construct, labels))
        targets = self.yields if is_if else self.breaks
        targets.append(merge)
        for block, label in zip(construct.blocks, labels):
            if label != merge.id:
                self._start(label)
                self._block(block)
        targets.pop()
        self._arrive(merge, construct.results)

    def _loop(self, construct: Construct) -> None:
        body, continuing = construct.blocks
        loop = Loop(self._new_label(), self._new_label(), self._new_label())
        before = self.label
        put(self.code, op.Branch, loop.header.id)
        self._start(loop.header.id)
        ends = []
        for parameter, initial in zip(body.parameters, construct.operands):
            self._define(parameter, self.result(op.Phi, parameter.type, self.id(initial), before, 0, 0))
            ends.append(int(len(self.code)))
        first = self.declarations.new_id()
        put(self.code, op.LoopMerge, loop.merge.id, loop.continuing.id, construct.immediate & CONTROLS)
        put(self.code, op.Branch, first)
        self.loops.append(loop)
        self.breaks.append(loop.merge)
        self._start(first)
        self._block(body)
        loop.in_continuing = True
        self._arrive(loop.continuing, continuing.parameters)
        self._block(continuing)
        self.breaks.pop()
        self.loops.pop()
        origin, ids = loop.header.edges[0]
        for end, id in zip(ends, ids):
            patch(self.code, end - 8, id)
            patch(self.code, end - 4, origin)
        self._arrive(loop.merge, construct.results)

    def _jump(self, jump: Instruction) -> None:
        operation = jump.op
        if operation is ops.RETURN and jump.operands:
            put(self.code, op.ReturnValue, self.id(jump.operands[0]))
        elif operation is ops.RETURN:
            put(self.code, op.Return)
        elif operation is ops.KILL or operation is ops.UNREACHABLE:
            put(
                self.code,
                op.Kill if operation is ops.KILL else op.Unreachable,
            )
        elif operation is ops.YIELD or operation is ops.BREAK:
            put(
                self.code,
                op.Branch,
                self._edge((self.yields if operation is ops.YIELD else self.breaks)[-1], jump.operands),
            )
        else:
            self._loop_jump(jump, self.loops[-1])

    def _loop_jump(self, jump: Instruction, loop: Loop) -> None:
        if jump.op is ops.CONTINUE:
            put(self.code, op.Branch, self._edge(loop.continuing, jump.operands))
        elif jump.op is ops.REPEAT and loop.last_break is None:
            put(self.code, op.Branch, self._edge(loop.header, jump.operands))
        elif jump.op is ops.REPEAT and loop.last_break is not None:
            self._break_if(loop.last_break, loop, self._edge(loop.header, jump.operands))
        elif loop.in_continuing:
            loop.last_break = jump
        else:
            following = self.declarations.new_id()
            self._break_if(jump, loop, following)
            self._start(following)

    def _break_if(self, jump: Instruction, loop: Loop, otherwise: int) -> None:
        put(
            self.code,
            op.BranchConditional,
            self.id(jump.operands[-1]),
            self._edge(loop.merge, jump.operands[:-1]),
            otherwise,
        )


def _cases(switch: Construct, labels: list[int]) -> list[int]:
    is_wide = scalar_of(switch.operands[0].type).bits == 64
    operands = [label for block, label in zip(switch.blocks, labels, strict=True) if block.is_default]
    for block, label in zip(switch.blocks, labels):
        for case in [] if block.is_default else block.cases:
            operands += [case & 0xFFFFFFFF] + [case >> 32 & 0xFFFFFFFF] * is_wide + [label]
    return operands
