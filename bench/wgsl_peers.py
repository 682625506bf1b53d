"""naga and Tint, each in a process of its own, because either can abort on a shader.

They come from PyPI, as `wgpu` and `wgpudawn`.
"""

import importlib
import json
import logging
import os
import subprocess
import sys

from measuring import best_time

PACKAGES = {"naga": "wgpu", "Tint": "wgpudawn"}
FEATURES = {"shader-f16", "clip-distances", "dual-source-blending", "primitive-index", "subgroups", "subgroup"}


class Peer:
    def __init__(self, name):
        self.name = name
        self.process = None

    def check(self, text, repeats=1):
        """The peer's error, or "" if it accepts the text, or None if it dies; and the time that it takes."""
        if self.process is None or self.process.poll() is not None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen([sys.executable, __file__, self.name], text=True, **pipes)
            if self._reply() is None:
                sys.exit(f"{self.name} did not start: `pip install {PACKAGES[self.name]}`, and give it a Vulkan driver")
        print(json.dumps([text, repeats]), file=self.process.stdin, flush=True)
        return self._reply() or (None, 0.0)

    def _reply(self):
        for line in self.process.stdout:
            if line.startswith("["):  # The libraries print there too.
                return json.loads(line)
        self.process.wait()
        return None


def serve(name):
    if name == "Tint":
        os.environ["WGPU_BACKEND_TYPE"] = "Null"
    logging.disable(logging.CRITICAL)
    wgpu = importlib.import_module(PACKAGES[name])
    adapter = wgpu.gpu.request_adapter_sync()
    device = adapter.request_device_sync(required_features=sorted(FEATURES & adapter.features))
    print('["ready"]', flush=True)
    for line in sys.stdin:
        text, repeats = json.loads(line)
        # Dawn caches modules by their text, so each repeat gets one more trailing space.
        texts = [text + " " * count for count in range(repeats)]
        try:
            reply = ["", best_time(lambda texts=texts: device.create_shader_module(code=texts.pop()), repeats)]
        except wgpu.GPUError as error:
            reply = [str(error) or "error", 0.0]
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
