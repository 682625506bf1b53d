"""WGSL for the wgpu device, which steers round what wgpu-native and its compiler, naga 29, get wrong."""

from typing import Final

from gloam.back.text.code import Code
from gloam.back.text.dialect import Form
from gloam.back.text.printer import Written
from gloam.back.text.wgsl.printer import WgslPrinter, wgsl_target
from gloam.core import ops
from gloam.core.constants import Constant, u32
from gloam.core.types import F16, U32, Type, vector
from gloam.ir.module import Instruction, Module
from gloam.passes.legalise import legalise

FREXP_OF_HALVES: Final = Form(
    "let parts = frexp($F(a));\nreturn $T($A(parts.fract), parts.exp);"
)  # Or it makes an i16.
ELECT: Final = Form("return subgroupExclusiveAdd(1u) == 0u;")


def write_for_naga(module: Module, is_llvmpipe: bool = False) -> Written:
    """wgpu-native leaves workgroup memory as it finds it, and lets an index reach other members of a buffer."""
    target = wgsl_target(zeroes_memory=False)
    target.checks_bounds, target.is_llvmpipe = True, is_llvmpipe
    return NagaPrinter(legalise(module, target)).write()


class NagaPrinter(WgslPrinter):
    def __init__(self, module: Module) -> None:
        super().__init__(module, {})
        self.hiding = "var"  # naga sees through a `let`.

    def enable(self, extension: str) -> None:
        if extension != "subgroups":  # naga has them, but refuses the directive.
            super().enable(extension)

    def preamble(self) -> list[str]:
        """naga has no rule for the uniformity of subgroups, and prints an error, though it goes on, if one is named."""
        return [line for line in super().preamble() if "subgroup_uniformity" not in line]

    def implied_alignment(self, type: Type) -> int:
        """naga forgets a struct's `@align` when it places that struct, so every gap is spelled out."""
        return 1

    def operation(self, instruction: Instruction) -> Code:
        if instruction.op is ops.ACCESS:  # naga refuses the highest u32 as an index, and the next is as far outside.
            for position, index in enumerate(instruction.operands):
                if isinstance(index, Constant) and index.integer in (-1, U32.highest):
                    instruction.operands[position] = u32(U32.highest - 1)
        return super().operation(instruction)

    def spell(self, instruction: Instruction, form: Form) -> Code:
        if instruction.op is ops.FREXP and instruction.operands[0].type.scalar is F16:
            form = FREXP_OF_HALVES
        elif instruction.op is ops.SUBGROUP_ELECT:
            form = ELECT
        return super().spell(instruction, form)

    def bitcast(self, type: Type, source: Type, text: str) -> str:
        """naga cannot regroup bits, so halves are packed and unpacked instead."""
        if (type.scalar is F16) == (source.scalar is F16):
            return super().bitcast(type, source, text)
        words = self.type_name(vector(U32, type.size // 4))
        if type.scalar is F16:
            pairs = [f"vec2h(unpack2x16float(bitcast<{words}>(a){lane}))" for lane in _lanes(type.size, ".x", ".y")]
            value = f"{self.type_name(type)}({', '.join(pairs)})"
        else:
            pairs = [f"pack2x16float(vec2f(a{lanes}))" for lanes in _lanes(type.size, ".xy", ".zw")]
            value = f"bitcast<{self.type_name(type)}>({words}({', '.join(pairs)}))"
        return f"{self.helper('bitcast', type, [source], f'return {value};')}({text})"


def _lanes(size: int, first: str, second: str) -> list[str]:
    """What selects each word of a value of this size."""
    return [""] if size == 4 else [first, second]
