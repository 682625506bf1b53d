"""Takes a shader through each text target and an outside compiler, to check it or to run it."""

import base64
import re
import runpy
from unittest import mock

import numpy as np
from back.text import compilers, metal
from back.text.compilers import Rejected
from execution import require_device
from outside import SHARED

import gloam

TARGETS = ["wgsl", "glsl", "hlsl", "msl"]
METAL_BATCH = 100


def check(shader, target, **options):
    """Raises Rejected, or ShaderError if Gloam refuses. `target` may also be opengl or es."""
    entries = [(entry.name, entry.stage) for entry in shader.entry_points]
    if target == "wgsl":
        compilers.tint(shader.to_wgsl(**options))
    elif target == "msl":
        metal.compile_together([shader.to_msl(**options)])
    for name, stage in entries or [(None, "fragment")]:
        if target == "hlsl":
            text = shader.to_hlsl(name, **options)
            if name is None:
                compilers.hlsl(
                    _with_values(text) + "[numthreads(1, 1, 1)] void idle() {}", text.version, "compute", "idle"
                )
            else:
                compilers.hlsl(_with_values(text), text.version, stage, text.entry_names[name])
        elif target in ("glsl", "opengl", "es"):
            profile = "vulkan" if target == "glsl" else target
            text = shader.to_glsl(name, profile=profile, **options)
            compilers.glslang(_with_values(text), "compute" if "\nshared " in text else stage, profile, name and "main")


def _with_values(text):
    return re.sub(r"#error (\w+) needs a value", r"#define \1 1", text)


def run(target, jobs):
    """A job is a shader, an entry point, buffers as arrays of bytes by (group, binding), workgroups and constants."""
    if target == "msl":
        metal.run_together([_for_metal(*job) for job in jobs])
        return
    for job in jobs:
        (_on_dawn if target == "wgsl" else _on_vulkan)(target, *job)


def execution_problems(target, cases):
    """What is wrong with each case of wgsl-execution that was run, by its id. MSL runs those of one invocation."""
    judge = runpy.run_path(str(SHARED / "tools" / "check_execution.py"))["check"]
    problems, size = {}, METAL_BATCH if target == "msl" else 1
    for first in range(0, len(cases), size):
        batch = [(case, _job(case)) for case in cases[first : first + size]]
        batch = [(case, job) for case, job in batch if target != "msl" or _is_single_invocation(*job)]
        try:
            run(target, [job for _, job in batch])
        except (Rejected, gloam.ShaderError) as error:
            problems |= {case["id"]: [str(error)] for case, _ in batch}
        else:
            problems |= {case["id"]: judge(case, job[2]) for case, job in batch}
    return problems


def _job(case):
    buffers = {}
    for buffer in case["buffers"]:
        data = base64.b64decode(buffer["data"] or "").ljust(buffer["size"], b"\0")
        buffers[buffer["group"], buffer["binding"]] = np.frombuffer(data, np.uint8).copy()
    return gloam.parse(case["source"]), case["entry"], buffers, case["workgroups"], case["constants"]


def _is_single_invocation(shader, entry, buffers, workgroups, constants):
    sizes = shader.lower(entry, constants, freeze=True).entry_points[0].workgroup_size
    return all(count == 1 for count in [*workgroups, *[size.integer for size in sizes]])


def _for_metal(shader, entry, buffers, workgroups, constants):
    names = shader.reflection.entry_points[entry].bindings
    by_name = {name: buffers[shader.bindings[name].group, shader.bindings[name].binding] for name in names}
    return shader.to_msl(entry, constants, freeze=True), entry, by_name


def _on_vulkan(target, shader, entry, buffers, workgroups, constants):
    """The device runs the outside compiler's SPIR-V in place of Gloam's."""
    if target == "glsl":
        binary = compilers.glslang(shader.to_glsl(entry, constants, freeze=True), "compute")
    else:
        text = shader.to_hlsl(entry, constants, freeze=True)
        counts = f"static const uint3 \\1 = uint3{tuple(workgroups)};"
        source = (
            re.sub(r"cbuffer (num_workgroups\w*?)_block[^}]*};", counts, text)
            if "@num_workgroups" in text.slots
            else text
        )
        binary = compilers.hlsl(source, text.version, "compute", text.entry_names[entry])
    require_device("vulkan")
    shader.kernels.clear()
    with mock.patch(
        "gloam.devices.vulkan.pipelines.write_spirv", return_value=with_entry_name(binary, entry)
    ) as writer:
        shader.run(entry, buffers, workgroups, constants, "vulkan")
    shader.kernels.clear()
    writer.assert_called_once()


def with_entry_name(binary, name):
    """SPIR-V whose entry point is called `name`."""
    words, at = np.frombuffer(binary, "<u4").tolist(), 5
    while words[at] & 0xFFFF != 15:  # OpEntryPoint
        at += words[at] >> 16
    spelled = np.frombuffer(name.encode() + bytes(4 - len(name.encode()) % 4), "<u4").tolist()
    end = next(position for position in range(at + 3, len(words)) if words[position] < 1 << 24) + 1
    words[at] += len(spelled) - (end - at - 3) << 16
    words[at + 3 : end] = spelled
    return np.array(words, "<u4").tobytes()


def _on_dawn(target, shader, entry, buffers, workgroups, constants):
    """Overrides are left open, and the layout is Dawn's own, so the text must keep all that shapes a pipeline."""
    wgpu, device = compilers.dawn()
    text = shader.to_wgsl(entry)
    numbered = {str(each.id): each.name for each in shader.reflection.overrides.values()}
    names = {numbered.get(key, key): value for key, value in constants.items()}
    stage = {"module": compilers.tint(text), "entry_point": text.entry_names[entry]}
    stage["constants"] = {
        str(text.overrides[name]): float(value) for name, value in names.items() if name in text.overrides
    }
    try:
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    except (wgpu.GPUError, wgpu.GPUPipelineError) as error:
        raise Rejected(str(error)) from None
    slots = [(slot.group, slot.index) for slot in text.slots.values()]
    made = {at: device.create_buffer_with_data(data=buffers[at], usage="STORAGE|UNIFORM|COPY_SRC") for at in slots}
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    for group in {group for group, _ in slots}:
        entries = [{"binding": at[1], "resource": {"buffer": made[at]}} for at in slots if at[0] == group]
        work.set_bind_group(
            group, device.create_bind_group(layout=pipeline.get_bind_group_layout(group), entries=entries)
        )
    work.dispatch_workgroups(*workgroups)
    work.end()
    device.queue.submit([encoder.finish()])
    for at, buffer in made.items():
        buffers[at][:] = np.frombuffer(device.queue.read_buffer(buffer), np.uint8)
