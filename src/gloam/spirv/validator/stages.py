"""Sets of execution models, as masks."""

from typing import Final

from gloam.spirv import grammar

MODELS: Final = sorted({entry.value for entry in grammar.KINDS_BY_NAME["ExecutionModel"].by_name().values()})
BITS: Final[dict[int, int]] = {model: 1 << index for index, model in enumerate(MODELS)}
ANY_STAGE: Final = (1 << len(MODELS)) - 1
GROUPS: Final = {
    "tessellation": "TessellationControl TessellationEvaluation",
    "any": "*",
    "mesh": "MeshNV MeshEXT",
    "task": "TaskNV TaskEXT",
    "workgroups": "GLCompute MeshNV MeshEXT TaskNV TaskEXT",
    "hit": "AnyHitKHR ClosestHitKHR",
    "tracers": "RayGenerationKHR ClosestHitKHR MissKHR",
    "rays": "RayGenerationKHR IntersectionKHR AnyHitKHR ClosestHitKHR MissKHR CallableKHR",
}


def stages(names: str) -> int:
    """The models and GROUPS named; or, after `not`, all the others."""
    spelt = " ".join([GROUPS.get(name, name) for name in names.removeprefix("not").split()])
    mask = sum([BITS[model] for model in grammar.values("ExecutionModel", spelt)])
    return ANY_STAGE & ~mask if names.startswith("not") else mask


def stage_names(mask: int) -> list[str]:
    return [grammar.name_of("ExecutionModel", model) for model in MODELS if mask & BITS[model]]


VERTEX: Final = stages("Vertex")
FRAGMENT: Final = stages("Fragment")
MESH: Final = stages("MeshEXT")
WORKGROUPS: Final = stages("workgroups")
