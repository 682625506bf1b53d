"""The variables in the immediate space, whose bytes a driver takes in whole words."""

from collections.abc import Iterable
from typing import cast

from gloam.core.layout import round_up
from gloam.core.types import IMMEDIATE
from gloam.devices.protocol import Bindings
from gloam.ir.module import Global


class Immediates:
    """Those among a pipeline's resources. `size` is the room that its layout must have for them."""

    def __init__(self, resources: Iterable[Global]) -> None:
        self.variables = [variable for variable in resources if variable.space is IMMEDIATE]
        self.size = max((round_up(variable.store_type.size, 4) for variable in self.variables), default=0)

    def data(self, bindings: Bindings) -> list[bytes]:
        """What to push for each variable."""
        given = [cast(bytes, bindings[variable])[: variable.store_type.size] for variable in self.variables]
        return [each + bytes(-len(each) % 4) for each in given]
