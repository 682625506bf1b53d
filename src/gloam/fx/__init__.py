"""Applies ReShade effects and presets to pictures and video.

`recipe` works out what to run, from `presets`, `library`, `headers` and `settings`. `steps` turns its passes into draws
and dispatches on `surfaces`, and a `renderer` runs those on a device, frame by frame. `chain` offers all that for
arrays, and `files` for `pictures` and `video`. Arrays need only numpy, unless an effect loads a texture.
"""

from gloam.devices.extras import needing_extra

with needing_extra("fx"):
    from gloam.fx.chain import Chain, apply

__all__ = ["Chain", "apply"]
