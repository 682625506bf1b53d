import subprocess
import sys
from pathlib import Path

import pytest
import spirv_scaled

import gloam
from gloam.cli import main

GOOD = spirv_scaled.members(3)
BAD = spirv_scaled.module("%sum = OpFAdd %float %one %zero")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.spvasm").write_text(GOOD)
    Path("bad.spvasm").write_text(BAD)


def status(line):
    try:
        return main(line.split())
    except SystemExit as exit:
        return exit.code


def test_assemble_validate_and_disassemble(capfd):
    assert status("spirv as --target-env vulkan1.1 good.spvasm") == 0
    assert status("spirv val --target-env=vulkan1.1 out.spv") == 0
    assert capfd.readouterr() == ("", "")
    assert status("spirv val --max-struct-members 2 out.spv") == 1
    assert "the limit is 2" in capfd.readouterr().err
    assert status("spirv dis out.spv --no-header --no-indent --raw-id") == 0
    assert capfd.readouterr().out.startswith("OpCapability Shader\n")
    assert status("spirv dis out.spv --color") == 0
    assert "\x1b[" in capfd.readouterr().out


def test_a_folder_is_searched(capfd):
    Path("built").mkdir()
    assert status("spirv as good.spvasm -o built/good.spv") == status("spirv val built") == 0
    assert status("spirv as bad.spvasm -o built/bad.spv") == 0
    assert status("spirv val built") == 1
    assert "bad.spv:" in capfd.readouterr().err


def test_bad_text_leaves_no_output():
    Path("typo.spvasm").write_text("OpCapability Shadr")
    assert status("spirv as typo.spvasm") == 1
    assert not Path("out.spv").exists()


@pytest.mark.parametrize("options", ["--target-env vulkan9", "--image-descriptor-layout 16", "--relax"])
def test_a_wrong_command_has_status_2(options):
    assert status(f"spirv val {options} good.spvasm") == 2


@pytest.mark.parametrize("size, form", [(4, "{:#010x},"), (4, "{:08X}"), (1, "{:#x},"), (1, "{:02x}")])
def test_a_dump_in_hexadecimal_is_read(size, form, capfd):
    binary = gloam.spirv.assemble(GOOD)
    numbers = [int.from_bytes(binary[at : at + size], "little") for at in range(0, len(binary), size)]
    Path("dump.txt").write_text(" ".join(map(form.format, numbers)))
    assert status("spirv dis dump.txt") == 0
    assert capfd.readouterr().out == gloam.spirv.disassemble(binary)


def test_pipes():
    def run(tool, data):
        command = [sys.executable, "-m", "gloam", "spirv", *tool.split()]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    assert b"OpEntryPoint GLCompute" in run("dis", run("as -o -", GOOD.encode()))


def test_check_takes_both_forms(capfd):
    assert status("spirv as good.spvasm") == status("check good.spvasm out.spv") == 0
    assert status("check out.spv --target-env vulkan1.1") == 1
    assert status("check .") == 1
    assert "bad.spvasm:18:9" in capfd.readouterr().err
    assert [each.code for each in gloam.check(BAD, "spvasm")] == ["operand"]


def test_build_writes_assembly_and_does_not_read_it():
    Path("a.wgsl").write_text("@compute @workgroup_size(1) fn main() {}")
    assert status("build a.wgsl -o a.spvasm") == status("check a.spvasm --target-env vulkan1.1") == 0
    assert status("build a.spvasm -o a.spv") == 1


def test_empty_text_is_refused():
    Path("empty.spvasm").touch()
    assert status("spirv as empty.spvasm") == 1
    assert not Path("out.spv").exists()


def test_a_missing_file_hides_no_other_errors(capfd):
    assert status("spirv as bad.spvasm") == 0
    assert status("spirv val out.spv missing.spv out.spv") == 1
    assert capfd.readouterr().err.count("error[") == 3


def test_the_wrong_form_is_named_as_the_cause(capfd):
    assert status("spirv as good.spvasm") == 0
    Path("marked.spvasm").write_text(f"\n\t{GOOD}", encoding="utf-8-sig")
    for line, cause in [("as out.spv", "is a SPIR-V binary"), ("val marked.spvasm", "assemble it first")]:
        assert status(f"spirv {line}") == 1
        assert cause in capfd.readouterr().err.splitlines()[0]
