"""What the caller allows beyond the environment's own rules. The names are those of spirv-val's flags."""

from gloam.spirv import op


def parse_descriptor_layout(text: str) -> tuple[int, int]:
    size, _, alignment = text.partition(":")
    if not (size.isdecimal() and alignment.isdecimal() and int(size) > 0 and int(alignment).bit_count() == 1):
        raise ValueError(f"a descriptor layout is SIZE:ALIGNMENT, with a power of two as the alignment, not {text!r}")
    return int(size), int(alignment)


class Options:
    def __init__(
        self,
        *,
        relax_logical_pointer: bool = False,
        relax_block_layout: bool = False,
        uniform_buffer_standard_layout: bool = False,
        scalar_block_layout: bool = False,
        workgroup_scalar_block_layout: bool = False,
        skip_block_layout: bool = False,
        relax_struct_store: bool = False,
        allow_localsizeid: bool = False,
        allow_offset_texture_operand: bool = False,
        allow_vulkan_32_bit_bitwise: bool = False,
        before_hlsl_legalization: bool = False,
        max_struct_members: int = 16383,
        max_struct_depth: int = 255,
        max_local_variables: int = 524287,
        max_global_variables: int = 65535,
        max_switch_branches: int = 16383,
        max_function_args: int = 255,
        max_control_flow_nesting_depth: int = 1023,
        max_access_chain_indexes: int = 255,
        max_id_bound: int = 0x3FFFFF,
        buffer_descriptor_layout: str = "",
        image_descriptor_layout: str = "",
        sampler_descriptor_layout: str = "",
        tensor_descriptor_layout: str = "",
    ) -> None:
        self.relax_logical_pointer = relax_logical_pointer or before_hlsl_legalization
        self.relax_block_layout = relax_block_layout
        self.uniform_buffer_standard_layout = uniform_buffer_standard_layout
        self.scalar_block_layout = scalar_block_layout
        self.workgroup_scalar_block_layout = workgroup_scalar_block_layout
        self.skip_block_layout = skip_block_layout
        self.relax_struct_store = relax_struct_store
        self.allow_localsizeid = allow_localsizeid
        self.allow_offset_texture_operand = allow_offset_texture_operand or before_hlsl_legalization
        self.allow_vulkan_32_bit_bitwise = allow_vulkan_32_bit_bitwise
        self.before_hlsl_legalization = before_hlsl_legalization
        self.max_struct_members = max_struct_members
        self.max_struct_depth = max_struct_depth
        self.max_local_variables = max_local_variables
        self.max_global_variables = max_global_variables
        self.max_switch_branches = max_switch_branches
        self.max_function_args = max_function_args
        self.max_control_flow_nesting_depth = max_control_flow_nesting_depth
        self.max_access_chain_indexes = max_access_chain_indexes
        self.max_id_bound = max_id_bound
        layouts = [
            (op.TypeBufferEXT, buffer_descriptor_layout),
            (op.TypeAccelerationStructureKHR, buffer_descriptor_layout),
            (op.TypeImage, image_descriptor_layout),
            (op.TypeSampler, sampler_descriptor_layout),
            (op.TypeTensorARM, tensor_descriptor_layout),
        ]
        # The size and the alignment of a descriptor, by the opcode of its type.
        self.descriptors = {opcode: parse_descriptor_layout(text) for opcode, text in layouts if text}
