"""Runs the cases of wgsl-execution and wgsl-reports on a device."""

import base64
import random
import runpy
from functools import cache

import numpy as np
from outside import SHARED, corpus, missing

import gloam
from gloam.devices.choice import choose_device
from gloam.devices.protocol import DeviceError


def require_device(name):
    try:
        return choose_device(name)
    except DeviceError as error:
        return missing(f"there is no {name} device: {error.diagnostics[0].message}")


def execution_sample(count):
    """The same cases every time, with every group among them if there is room."""
    cases = random.Random(0).sample(corpus("wgsl-execution.jsonl.xz"), len(corpus("wgsl-execution.jsonl.xz")))
    firsts = {case["group"]: case for case in cases}
    return list({case["id"]: case for case in [*firsts.values(), *cases]}.values())[:count]


def problems_of(case, device):
    """What is wrong with the results of a case of either corpus: nothing, if it passes."""
    try:
        return _execute(case, device) if "expect" in case else _report(case, device)
    except gloam.ShaderError as error:
        return [] if case.get("valid") is False else [str(error)]


def _execute(case, device):
    buffers = {}
    for buffer in case["buffers"]:
        data = base64.b64decode(buffer["data"] or "").ljust(buffer["size"], b"\0")
        buffers[buffer["group"], buffer["binding"]] = np.frombuffer(data, np.uint8).copy()
    gloam.parse(case["source"]).run(case["entry"], buffers, case["workgroups"], case["constants"], device)
    return _judge()(case, {place: array.tobytes() for place, array in buffers.items()})


def _report(case, device):
    shader = gloam.parse(case["source"])
    if not case["valid"]:
        return ["the source was accepted"]
    given, output = np.array(case["input"], np.uint32), np.zeros(len(case["output"]), np.uint32)
    shader.run("main", {(0, 0): given.view(np.uint8), (0, 1): output.view(np.uint8)}, device=device)
    return [] if output.tolist() == case["output"] else [f"got {output.tolist()}, expected {case['output']}"]


@cache
def _judge():
    return runpy.run_path(str(SHARED / "tools" / "check_execution.py"))["check"]
