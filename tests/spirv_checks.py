"""Checks that every test makes on the SPIR-V that it compiles."""

import subprocess

from outside import program

from gloam import spirv
from gloam.back.spirv.writer import VulkanTarget
from gloam.ir.verify import verify
from gloam.passes.legalise import legalise


def validate(binary, env="vulkan1.1"):
    """Both Gloam's validator and SPIRV-Tools' must accept it."""
    errors = [str(found) for found in spirv.validate(binary, env) if found.severity == "error"]
    assert not errors, "\n\n".join(errors)
    done = subprocess.run([program("spirv-val"), "--target-env", env, "-"], input=binary, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def compile_checked(shader, entry=None, constants=None, freeze=False, target_env="vulkan1.1", debug=False):
    """SPIR-V that is valid, made from IR that is."""
    module = shader.lower(entry, constants, freeze, debug)
    verify(module)
    verify(legalise(module, VulkanTarget(target_env, True), debug))
    binary = shader.to_spirv(entry, constants, freeze=freeze, target_env=target_env, debug=debug)
    validate(binary, target_env)
    return binary
