"""The outside compilers that judge Gloam's text: Tint, glslang and Slang, each called in this process."""

import ctypes
import importlib
import importlib.util
import os
import tempfile
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path

from outside import missing, program

DAWN_FEATURES = {"shader-f16", "clip-distances", "dual-source-blending", "primitive-index", "subgroups"}
DAWN_FEATURES |= {"texture-formats-tier1", "texture-formats-tier2", "bgra8unorm-storage"}
GLSLANG_STAGES = {"vertex": 0, "fragment": 4, "compute": 5}
SPIRV_RULES, VULKAN_RULES, READ_HLSL, HLSL_OFFSETS, HLSL_LEGALIZATION = 1 << 3, 1 << 4, 1 << 6, 1 << 9, 1 << 12
RELAXED_BINDING_LIMITS = 1 << 20


class Rejected(Exception):
    """An outside compiler found an error."""


@cache
def dawn():
    """The wgpudawn package, and a device on software Vulkan."""
    if importlib.util.find_spec("wgpudawn") is None:
        missing("wgpudawn is not installed")
    wgpu = importlib.import_module("wgpudawn")
    try:
        adapter = wgpu.gpu.request_adapter_sync()
    except RuntimeError as error:
        missing(f"Dawn has no device: {error}")
    return wgpu, adapter.request_device_sync(required_features=sorted(DAWN_FEATURES & adapter.features))


def tint(text):
    wgpu, device = dawn()
    try:
        return device.create_shader_module(code=str(text))
    except wgpu.GPUError as error:
        raise Rejected(str(error)) from None


def _functions(library, results):
    """Every argument is passed as a ctypes object, so only the results need declaring."""
    for name, result in results.items():
        getattr(library, name).restype = result
    return library


class Handle(c_void_p):
    """A subclass, so that ctypes does not turn it into an int."""


class GlslangInput(ctypes.Structure):
    _fields_ = [
        *[(name, c_int) for name in ("language", "stage", "client", "client_version", "target", "target_version")],
        ("code", c_char_p),
        *[(name, c_int) for name in ("version", "profile", "force_version", "forward_compatible", "messages")],
        ("resource", c_void_p),
        ("callbacks", c_void_p * 4),
    ]


@cache
def _glslang():
    folder = Path(program("glslang")).resolve().parent.parent / "lib"
    results = dict.fromkeys(
        ["glslang_shader_create", "glslang_program_create", "glslang_program_SPIRV_get_ptr"], Handle
    )
    results |= dict.fromkeys(["glslang_shader_get_info_log", "glslang_program_get_info_log"], c_char_p)
    library = _functions(ctypes.CDLL(folder / "libglslang.so"), results | {"glslang_program_SPIRV_get_size": c_size_t})
    limits = _functions(
        ctypes.CDLL(folder / "libglslang-default-resource-limits.so"), {"glslang_default_resource": c_void_p}
    )
    library.glslang_initialize_process()
    return library, limits.glslang_default_resource()


def glslang(text, stage, language="vulkan", entry="main"):
    """`language` is hlsl or a profile of GLSL. It gives SPIR-V, but for OpenGL or with no `entry`, only checks."""
    library, limits = _glslang()
    is_hlsl, for_vulkan = language == "hlsl", language in ("hlsl", "vulkan")
    messages = (SPIRV_RULES | VULKAN_RULES | RELAXED_BINDING_LIMITS) * for_vulkan
    messages |= (READ_HLSL | HLSL_OFFSETS | HLSL_LEGALIZATION) * is_hlsl
    target = [1, 1 << 22 | 1 << 12, 1, 1 << 16 | 3 << 8] if for_vulkan else [0] * 4  # Vulkan 1.1 and SPIR-V 1.3.
    given = GlslangInput(1 + is_hlsl, GLSLANG_STAGES[stage], *target, text.encode(), 100, 1, 0, 0, messages, limits)
    shader, linked = library.glslang_shader_create(byref(given)), library.glslang_program_create()
    try:
        if is_hlsl and entry:
            library.glslang_shader_set_source_entry_point(shader, entry.encode())
            library.glslang_shader_set_entry_point(shader, entry.encode())
        library.glslang_shader_set_preprocessed_code(shader, text.encode())
        if not library.glslang_shader_parse(shader, byref(given)):
            raise Rejected(library.glslang_shader_get_info_log(shader).decode())
        library.glslang_program_add_shader(linked, shader)
        if entry and not library.glslang_program_link(linked, messages):
            raise Rejected(library.glslang_program_get_info_log(linked).decode())
        if not entry or not for_vulkan:
            return b""
        library.glslang_program_SPIRV_generate(linked, GLSLANG_STAGES[stage])
        words = library.glslang_program_SPIRV_get_size(linked)
        return ctypes.string_at(library.glslang_program_SPIRV_get_ptr(linked), 4 * words)
    finally:
        library.glslang_program_delete(linked)
        library.glslang_shader_delete(shader)


@cache
def _slang():
    package = importlib.util.find_spec("slangpy") or missing("slangpy is not installed")
    results = dict.fromkeys(["spCreateSession", "spCreateCompileRequest", "spGetEntryPointCode"], Handle)
    path = next(Path(package.origin).parent.glob("libslang-compiler.so*"))
    library = _functions(ctypes.CDLL(path), results | {"spGetDiagnosticOutput": c_char_p})
    return library, library.spCreateSession(None)


def slang(text, stage, entry):
    """HLSL to SPIR-V, with Direct3D's layout of constant buffers."""
    library, session = _slang()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "shader.hlsl")
        source.write_text(text)
        words = [os.fspath(source), "-target", "spirv", "-profile", "spirv_1_3", "-fvk-use-dx-layout", "-O0"]
        words += [word for kind in "bstu" for word in (f"-fvk-{kind}-shift", "0", "all")]
        words += ["-emit-spirv-via-glsl"] * (".InterlockedExchange(" in text)  # Its own SPIR-V for that is not valid.
        words += ["-entry", entry, "-stage", stage, "-o", "unwritten.spv"]  # Naming one is what makes it keep the code.
        request = library.spCreateCompileRequest(session)
        try:
            arguments = (c_char_p * len(words))(*[word.encode() for word in words])
            failed = library.spProcessCommandLineArguments(
                request, ctypes.cast(arguments, POINTER(c_char_p)), len(words)
            )
            if failed < 0 or library.spCompile(request) < 0:
                raise Rejected(library.spGetDiagnosticOutput(request).decode())
            size = c_size_t()
            return ctypes.string_at(library.spGetEntryPointCode(request, 0, byref(size)), size.value)
        finally:
            library.spDestroyCompileRequest(request)


def hlsl(text, version, stage, entry):
    """glslang is the quicker, but it lacks much of shader model 6, and gives a buffer's size in words, not bytes."""
    suits_glslang = version == "5.1" and "size_of_" not in text
    return glslang(text, stage, "hlsl", entry) if suits_glslang else slang(text, stage, entry)
