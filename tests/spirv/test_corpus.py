"""The modules from SPIRV-Tools' own tests."""

import base64
import random
import subprocess

import pytest
from outside import corpus, program
from spirv_scaled import with_one_word_changed

from gloam import spirv

pytestmark = pytest.mark.corpus
EXACT_GROUPS = {"explicit_layout", "decoration", "extension_spv_ext_descriptor_heap"}


def cases(*scopes):
    return [case for case in corpus("spirv-validation.jsonl.xz") if case["scope"] in scopes]


def findings(case, binary=None):
    options = {}
    for flag in " ".join(case["flags"]).split("--")[1:]:
        name, *value = flag.split()
        options[name.replace("-", "_")] = True if not value else int(value[0]) if value[0].isdigit() else value[0]
    return spirv.validate(binary or base64.b64decode(case["binary"]), case["env"], **options)


def accepts(case, binary=None):
    return all(each.severity != "error" for each in findings(case, binary))


def test_core_has_every_verdict_and_nothing_unchecked():
    found = [(case, findings(case)) for case in cases("core")]
    assert [case["id"] for case, each in found if bool(each) == case["valid"]] == []
    assert [case["id"] for case, each in found if any(one.code == "unchecked" for one in each)] == []


def test_extended_verdicts():
    wrong = [case for case in cases("extended") if accepts(case) != case["valid"]]
    assert [case["id"] for case in wrong if case["valid"] or case["group"] in EXACT_GROUPS] == []
    assert len(wrong) <= len(cases("extended")) // 100


def test_no_valid_kernel_is_refused():
    assert [case["id"] for case in cases("kernel") if case["valid"] and not accepts(case)] == []


def test_the_assembler_gives_the_same_words_and_valid_modules_make_a_round_trip():
    for case in cases("core", "extended", "kernel"):
        binary = spirv.assemble(case["asm"], case["asm_env"], preserve_numeric_ids=case["preserve_ids"])
        theirs = base64.b64decode(case["binary"])
        assert binary[:8] + binary[12:] == theirs[:8] + theirs[12:], case["id"]
        if case["valid"]:
            assert spirv.assemble(spirv.disassemble(binary, raw_id=True), preserve_numeric_ids=True) == binary, case[
                "id"
            ]


def test_changed_words_get_the_verdict_of_spirv_val():
    rng, groups, differing, trials = random.Random(1), {}, [], 3000
    for case in cases("core", "extended"):
        if case["valid"] and case["group"] != "limits":  # Those are huge, and spirv-val lacks one of their flags.
            groups.setdefault(case["group"], []).append(case)
    for _ in range(trials if groups else 0):
        case = rng.choice(rng.choice(list(groups.values())))
        binary = with_one_word_changed(base64.b64decode(case["binary"]), rng)
        command = [program("spirv-val"), "--target-env", case["env"], *case["flags"], "-"]
        if accepts(case, binary) != (subprocess.run(command, input=binary, capture_output=True).returncode == 0):
            differing.append(case["id"])
    assert len(differing) <= trials // 100, differing
