"""Every setting, with its default and its valid range."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dualjit.errors import InputError

Mode = Literal["joint", "track", "seg"]

ADDITIONS = (
    "pixel_evidence",
    "occlusion",
    "pixel_background",
    "ground_plane",
    "motion_model",
    "anchoring",
    "pixel_boundaries",
    "obstacles",
    "free_outline",
    "portrait",
    "recovery",
)
"""The switches for what we add to the paper."""

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": dict.fromkeys(ADDITIONS, False)
    | {"spatial_smoothness": 1, "temporal_smoothness": 5, "hindsight_seconds": 0},
}


class Config(BaseModel):
    """The tracker's settings. Immutable; a bad name or value raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mode: Mode = "joint"
    segment_frames: int = Field(10, ge=1, le=100)
    max_iterations: int = Field(20, ge=1, le=1000)
    agreement: float = Field(0.8, gt=0, le=1)
    spatial_smoothness: float = Field(2.0, ge=0, le=1000)
    temporal_smoothness: float = Field(2.0, ge=0, le=1000)
    hindsight_seconds: float = Field(3.0, ge=0, le=60)
    detector_seconds: float = Field(1.0, ge=0, le=3600)
    count: int | None = Field(None, ge=1)
    reidentify: bool = False

    pixel_evidence: bool = True
    occlusion: bool = True
    pixel_background: bool = True
    ground_plane: bool = True
    motion_model: bool = True
    obstacles: bool = True
    free_outline: bool = True
    anchoring: bool = True
    pixel_boundaries: bool = True
    portrait: bool = True
    recovery: bool = True

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            problems = (f"{e['loc'][0]} = {e['input']!r}: {e['msg']}" for e in error.errors())
            raise InputError(f"bad setting: {'; '.join(problems)}") from None

    @classmethod
    def preset(cls, name: str = "default", /, **settings: Any) -> "Config":
        """The preset "default" or "paper", with `settings` on top."""
        if name not in PRESETS:
            raise InputError(f"there is no preset {name!r}: choose from {', '.join(PRESETS)}")
        return cls(**PRESETS[name] | settings)
