"""Lights."""

from __future__ import annotations

import dataclasses
import math
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _arguments as check
from ._arguments import Color


@dataclasses.dataclass(frozen=True)
class Light:
    """A light at the origin of its node. It is immutable: `replace` makes a changed copy.

    Make one with `Light.directional`, `Light.point`, `Light.spot` or `Light.ambient`. The units are glTF's. A diffuse
    surface shows exactly its color when it faces a directional light of intensity pi, a point light of intensity pi
    at 1 meter, or is under an ambient light of intensity 1.

    Attributes:
        direction: The direction in which the light travels, in its node's space.
        inner_degrees, outer_degrees: The angles from a spot light's axis where it starts to fade, and where it ends.
        exponent: A spot light is also multiplied by the cosine of the angle from its axis, to this power.
        attenuation: At distance d, a point or spot light is divided by `a[0] + a[1] * d + a[2] * d**2`.
        range: The distance at which a point or spot light has faded to zero.
        shadows: Whether it casts shadows. Only directional and spot lights can.
    """

    kind: Literal["ambient", "directional", "point", "spot"]
    intensity: float = 1.0
    color: Color = (1.0, 1.0, 1.0)
    direction: ArrayLike = (0.0, 0.0, 1.0)
    inner_degrees: float = 0.0
    outer_degrees: float = 45.0
    exponent: float = 0.0
    attenuation: ArrayLike = (0.0, 0.0, 1.0)
    range: float | None = None
    shadows: bool = False

    def __post_init__(self) -> None:
        check.choice("kind", self.kind, ("ambient", "directional", "point", "spot"))
        outer_degrees = check.number("outer_degrees", self.outer_degrees, 0, 180)
        vars(self).update(
            intensity=check.number("intensity", self.intensity, low=0),
            color=check.color("color", self.color),
            direction=check.direction("direction", self.direction),
            inner_degrees=check.number("inner_degrees", self.inner_degrees, 0, outer_degrees),
            outer_degrees=outer_degrees,
            exponent=check.number("exponent", self.exponent, low=0),
            attenuation=check.direction("attenuation", self.attenuation),
            range=None if self.range is None else check.positive("range", self.range),
            shadows=check.flag("shadows", self.shadows),
        )
        if self.shadows and self.kind in ("ambient", "point"):
            raise ValueError(
                f"shadows must be False for {self.kind} lights: only directional and spot lights cast them"
            )

    @staticmethod
    def directional(
        direction: ArrayLike, intensity: float = math.pi, *, color: Color = "white", shadows: bool = False
    ) -> Light:
        """Parallel rays that travel along `direction`, as from the sun."""
        return Light("directional", intensity, color, direction, shadows=shadows)

    @staticmethod
    def point(intensity: float = math.pi, *, color: Color = "white", range: float | None = None) -> Light:
        """Light from one point, with inverse-square attenuation. Place it with `scene.add(light, position=...)`."""
        return Light("point", intensity, color, range=range)

    @staticmethod
    def spot(
        direction: ArrayLike,
        intensity: float = math.pi,
        *,
        outer_degrees: float = 30,
        inner_degrees: float | None = None,
        color: Color = "white",
        range: float | None = None,
        shadows: bool = False,
    ) -> Light:
        """A point light in a cone about `direction`. `inner_degrees` is by default 0.8 of `outer_degrees`."""
        if inner_degrees is None:
            inner_degrees = 0.8 * check.number("outer_degrees", outer_degrees)
        return Light("spot", intensity, color, direction, inner_degrees, outer_degrees, range=range, shadows=shadows)

    @staticmethod
    def ambient(intensity: float = 1.0, *, color: Color = "white") -> Light:
        """Equal light from all directions."""
        return Light("ambient", intensity, color)

    def replace(self, **changes: Any) -> Light:
        """Return a copy with some attributes changed."""
        return dataclasses.replace(self, **changes)
