"""The method's numbers. Imports nothing heavy, because every command reads settings."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Section(BaseModel):
    """A group of settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class FitSettings(Section):
    method: Literal["kmeans", "groups"] = Field(
        default="kmeans",
        description="With `groups`, the segments are the firm groups, or parts of them if `k` is larger.",
    )
    k: int | None = Field(
        default=None, ge=2, le=50, description="Pins the number of segments. Unset, the data chooses."
    )
    transform: Literal["yeo-johnson", "none"] = Field(
        default="yeo-johnson", description="Applied before standardising."
    )
    min_k: int = Field(default=2, ge=2, description="The smallest k of the sweeps.")
    max_k: int = Field(default=8, ge=2, le=50, description="The largest k of the sweeps.")
    seed: int = Field(default=42, ge=0, lt=2**31, description="Seeds every fit, sample and draw.")
    kmeans_starts: int = Field(
        default=50, ge=1, description="Starts of each K-means fit in the sweep and in sensitivity."
    )
    gmm_starts: int = Field(default=5, ge=1, description="Starts of each Gaussian mixture.")
    gmm_variance_floor: float = Field(default=1e-6, gt=0, description="The mixture's `reg_covar`.")
    min_segment_share: float = Field(
        default=0.02, ge=0, lt=0.5, description="A smaller segment or group does not count."
    )
    near_tie: float = Field(default=0.01, ge=0, description="Silhouettes this close are a near tie.")
    min_rows: int = Field(default=50, ge=20, description="Fewer usable rows are an error.")
    sample_size: int = Field(
        default=5_000, ge=500, description="Sweeps, silhouettes and evidence use at most this many rows."
    )
    training_size: int = Field(
        default=50_000, ge=500, description="The transform, final centres and thresholds use at most this many rows."
    )
    variance_share: float = Field(
        default=0.85, gt=0, le=1, description="The leading components are those that reach this."
    )
    stability_seeds: tuple[int, ...] = Field(
        default=(7, 21, 42, 84, 168), min_length=1, description="Seeds of the refits."
    )
    stability_starts: int = Field(default=20, ge=1, description="K-means starts for each of those seeds.")
    match_jaccard: float = Field(
        default=0.3, gt=0, le=1, description="The overlap at which a refitted segment inherits an id."
    )
    tsne: bool = Field(default=False, description="Adds a t-SNE picture to the report.")
    tsne_perplexity: float = Field(default=40.0, gt=0, description="Its perplexity.")

    @model_validator(mode="after")
    def _ranges_hold(self) -> Self:
        if self.min_k > self.max_k:
            raise ValueError(f"min_k ({self.min_k}) is above max_k ({self.max_k})")
        return self


class EvidenceSettings(Section):
    null_draws: int = Field(default=20, ge=2, description="Reference tables drawn under each null.")
    subsamples: int = Field(default=50, ge=2, description="Refits that measure stability.")
    subsample_share: float = Field(default=0.8, ge=0.5, lt=1, description="The share of rows in each of those refits.")
    starts: int = Field(default=10, ge=1, description="K-means starts for each reference table and subsample.")
    stable_jaccard: float = Field(default=0.6, gt=0, le=1, description="A segment under this is unstable.")
    firm_jaccard: float = Field(default=0.85, gt=0, le=1, description="A segment over this is firm.")
    gap_sds: float = Field(default=3.0, ge=0, description="Beating a null takes a gap above this many SD...")
    min_gap: float = Field(default=0.05, ge=0, description="...and above this.")


class OutlierSettings(Section):
    share: float = Field(default=0.01, gt=0, le=0.25, description="The share of training rows that each signal flags.")
    trees: int = Field(default=300, ge=10, description="Trees in the isolation forest.")
    min_signals: int = Field(default=2, ge=1, le=4, description="Signals that make a behavioural outlier.")


class DriftSettings(Section):
    warn: float = Field(default=0.25, gt=0, description="A stability index above this recommends the candidate.")
    block: float = Field(default=1.0, gt=0, description="One above this blocks the release until a refit.")


class Condition(Section):
    """Compares one of a segment's statistics with a value, or with a multiple of the whole portfolio's."""

    statistic: str
    is_: Literal["<", "<=", ">", ">="] = Field(alias="is")
    value: float | None = None
    times_portfolio: float | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Self:
        if (self.value is None) == (self.times_portfolio is None):
            raise ValueError("give either value or times_portfolio")
        return self


class NameRule(Section):
    name: str = Field(min_length=1)
    statistic: str
    goes_to: Literal["highest", "lowest"]
    only_if: tuple[Condition, ...] = ()
    relevance: str = ""
    limitations: str = ""
    enabled: bool = True

    @property
    def statistics(self) -> list[str]:
        return [self.statistic, *(condition.statistic for condition in self.only_if)]
