"""Materials and textures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Literal, TypedDict

from numpy.typing import ArrayLike

from . import _arguments as check
from . import _native
from ._arguments import Color, Rgba

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Texture:
    """An image for materials to share, and how it is sampled. Texture coordinate (0, 0) is its top left corner.

    Args:
        image: Shape (H, W), (H, W, 3) or (H, W, 4), as `uint8` or as floats from 0 to 1. It is copied. It is read as
            sRGB in `texture` and `emissive_texture`, and as linear data in the other textures of a material.
        filter: "trilinear" uses mipmaps. The other two sample only the full-size image.
        wrap: What texture coordinates outside 0 to 1 do.
    """

    __slots__ = ("_filter", "_image", "_natives", "_wrap")

    def __init__(
        self,
        image: ArrayLike,
        *,
        filter: Literal["trilinear", "bilinear", "nearest"] = "trilinear",
        wrap: Literal["repeat", "clamp", "mirror"] = "repeat",
    ) -> None:
        self._image = check.pixels("image", image).copy()
        self._filter = check.choice("filter", filter, ("trilinear", "bilinear", "nearest"))
        self._wrap = check.choice("wrap", wrap, ("repeat", "clamp", "mirror"))
        self._natives: dict[bool, _native.Texture] = {}

    def _native(self, is_srgb: bool) -> _native.Texture:
        if is_srgb not in self._natives:
            self._natives[is_srgb] = _native.Texture(self._image, is_srgb, self._filter, self._wrap)
        return self._natives[is_srgb]

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {"_image": self._image, "_filter": self._filter, "_wrap": self._wrap, "_natives": {}}

    def __repr__(self) -> str:
        return f"<kawara.Texture {self._image.shape[1]}x{self._image.shape[0]}>"


class MaterialOptions(TypedDict, total=False):
    """The keyword arguments of `Material`."""

    texture: Texture | ArrayLike | None
    metallic: float
    roughness: float
    metallic_roughness_texture: Texture | ArrayLike | None
    normal_texture: Texture | ArrayLike | None
    occlusion_texture: Texture | ArrayLike | None
    emissive: Color
    emissive_texture: Texture | ArrayLike | None
    shading: Literal["lambert", "metallic-roughness", "unlit", "shadow-catcher"]
    alpha_mode: Literal["opaque", "mask", "blend", "add"]
    alpha_cutoff: float
    double_sided: bool
    mirror: float
    stroke_width: float
    name: str


def _texture(name: str, value: object, is_srgb: bool = False) -> _native.Texture | None:
    if value is None:
        return None
    if isinstance(value, Texture):
        return value._native(is_srgb)
    return _native.Texture(check.pixels(name, value), is_srgb, "trilinear", "repeat")


_fraction = partial(check.number, low=0, high=1)

# The changes are applied in this order, so that `shading` and `alpha_mode` override what the others imply.
_CHECKS: dict[str, Callable[[str, object], object]] = {
    "color": check.color,
    "texture": partial(_texture, is_srgb=True),
    "metallic": _fraction,
    "roughness": _fraction,
    "metallic_roughness_texture": _texture,
    "normal_texture": _texture,
    "occlusion_texture": _texture,
    "emissive": check.color,
    "emissive_texture": partial(_texture, is_srgb=True),
    "shading": partial(check.choice, choices=("lambert", "metallic-roughness", "unlit", "shadow-catcher")),
    "alpha_cutoff": _fraction,
    "alpha_mode": partial(check.choice, choices=("opaque", "mask", "blend", "add")),
    "double_sided": check.flag,
    "mirror": _fraction,
    "stroke_width": partial(check.positive, below=1025),
    "name": partial(check.instance, kind=str),
}


def checked_changes(color: Color | None, options: Mapping[str, object]) -> dict[str, object]:
    """Return the arguments of `Material` as the extension module takes them."""
    for name in options.keys() - _CHECKS.keys():
        raise TypeError(f"Material has no argument {name!r}; it has {', '.join(_CHECKS)}")
    changes = dict(options) if color is None else {"color": color, **options}
    if "alpha_cutoff" in changes and changes.get("alpha_mode") == "mask":
        del changes["alpha_mode"]  # The cutoff implies it.
    return {name: convert(name, changes[name]) for name, convert in _CHECKS.items() if name in changes}


class Material:
    """The appearance of a surface, as in glTF. It is immutable: `replace` makes a changed copy.

    Each texture is a `Texture` or an image, and multiplies the value that it is named after.

    Args:
        color: The base color and the opacity. White by default.
        texture: Multiplies `color`.
        metallic, roughness: From 0 to 1. Either selects metallic-roughness shading. The defaults are 0 and 0.5, or 1
            with `metallic_roughness_texture`.
        metallic_roughness_texture: Green is roughness, and blue is metallic.
        normal_texture: A tangent-space normal map, with green pointing up the image.
        occlusion_texture: Its red channel multiplies ambient light.
        emissive, emissive_texture: The light that the surface emits.
        shading: "lambert" (diffuse, the default), "metallic-roughness", "unlit", or "shadow-catcher", which is
            transparent except that shadows on it have `color`, half-transparent black by default.
        alpha_mode: "opaque", "mask", "blend" or "add". By default it follows from the alpha of `color` and `texture`.
        alpha_cutoff: Selects "mask": the surface is opaque where its alpha is at least this.
        double_sided: Whether back faces are drawn. True by default. False is faster for closed meshes.
        mirror: A flat mesh adds this fraction of what it reflects to its own color.
        stroke_width: The width of lines and points, in pixels. 2 by default.
    """

    __slots__ = ("_native",)

    def __init__(self, color: Color | None = None, **options: Unpack[MaterialOptions]) -> None:
        if options.get("metallic_roughness_texture") is not None:
            options = {"metallic": 1.0, "roughness": 1.0, **options}
        if options.get("emissive_texture") is not None:
            options = {"emissive": "white", **options}
        if color is None and options.get("shading") == "shadow-catcher":
            color = (0, 0, 0, 0.5)
        self._native = _native.Material.plain().changed(checked_changes(color, options))

    @staticmethod
    def _wrap(native: _native.Material) -> Material:
        material = object.__new__(Material)
        material._native = native
        return material

    def replace(self, color: Color | None = None, **options: Unpack[MaterialOptions]) -> Material:
        """Return a copy with some of the constructor's arguments changed. The copy shares the other textures."""
        return Material._wrap(self._native.changed(checked_changes(color, options)))

    @property
    def name(self) -> str:
        """The name in its file, or the one that it was given."""
        return self._native.name()

    @property
    def color(self) -> Rgba:
        """The base color in sRGB, and the opacity, from 0 to 1."""
        r, g, b, a = (min(max(value, 0.0), 1.0) for value in self._native.color())
        return r, g, b, a

    @property
    def metallic(self) -> float | None:
        """`None` unless the shading is metallic-roughness."""
        return (self._native.metallic_roughness() or (None, None))[0]

    @property
    def roughness(self) -> float | None:
        """`None` unless the shading is metallic-roughness."""
        return (self._native.metallic_roughness() or (None, None))[1]

    def __repr__(self) -> str:
        return f"<kawara.Material {self.name!r} #{bytes(round(value * 255) for value in self.color).hex()}>"
