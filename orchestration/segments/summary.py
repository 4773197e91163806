"""A result in everyday words: which segments are real, what has changed, and what to do.

The report and the command line both say this. It works on plain rows, so that `berka status` needs no pandas.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

from orchestration.config.features import with_labels

Row = dict[str, Any]
TABLES = (
    *("release_info", "segmentation_verdict", "segment_profiles", "natural_groups", "segment_rules"),
    *("segment_boundaries", "segment_outcomes", "segment_migration", "feature_drift"),
)
CHANGE_COLUMNS = ["account_id", "signal", "is_adverse"]
# A rate is worth a sentence from this many times the portfolio's, or this many times less; and a next step from that.
NOTABLE_LIFT, ACTIONABLE_LIFT = 1.25, 2
CIRCULAR = "That is partly built in, since the model sees a related measure."


class Changed(NamedTuple):
    """Counts of the accounts in `behavior_changes`."""

    accounts: int
    worse: int
    closed: int
    """These are among the worse, but nobody can win them back with a call."""

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Changed":
        """The rows have the columns `CHANGE_COLUMNS`."""
        return cls(
            len({account for account, _, _ in rows}),
            len({account for account, _, is_adverse in rows if is_adverse}),
            sum(signal == "closed" for _, signal, _ in rows),
        )


@dataclass(frozen=True)
class Summary:
    tables: Mapping[str, list[Row]]
    """The rows of each of `TABLES`. An assessed table, or a release in format 1, has none for some."""
    noun: str = "accounts"
    changed: Changed | None = None

    @property
    def verdict(self) -> Row:
        return self.tables["segmentation_verdict"][0]

    @property
    def info(self) -> Row:
        return next(iter(self.tables["release_info"]), {})

    @property
    def headline(self) -> str:
        segments = self.tables["segment_profiles"]
        real = sum(row["is_distinct_group"] for row in segments)
        some = f"{real} of the {len(segments)} segments {'is a real group' if real == 1 else 'are real groups'}"
        return {
            "distinct": "The segments are real groups",
            "partly_distinct": some if real else "No segment is a real group by itself, but some lie clearly apart",
            "continuum": "The segments are useful bands, not separate groups",
            "no_structure": "The segments are not real groups",
        }[self.verdict["verdict"]]

    @property
    def meaning(self) -> str:
        return {
            "distinct": f"Few {self.noun} lie between them, so the lines are in the data and not of our drawing.",
            "partly_distinct": f"Some lines between them follow gaps, where few {self.noun} lie. Others are of our "
            "drawing, like those between age bands.",
            "continuum": f"Like age bands, they sort {self.noun} dependably, but no gap lies between one and the next.",
            "no_structure": "No gap lies between them, and other lines would sort the data about as well.",
        }[self.verdict["verdict"]]

    def standing(self, segment: Row) -> str:
        if segment["stability"] is None:
            return "Too few to judge"
        shading, apart = (self._neighbours(segment["segment_id"], is_valley) for is_valley in (False, True))
        if segment["is_distinct_group"]:
            kind = "A real group"
        elif shading:
            kind = f"Shades into {shading}" + (f"; separate from {apart}" if apart else "")
        else:
            kind = "Separate from the others, but not one group" if apart else "The only one"
        return kind + ("; unstable" if segment["stability"] == "unstable" else "")

    @property
    def since(self) -> Any:
        """The date that the migration starts from, if there is one."""
        return next((row["from_as_of_date"] for row in self.tables["segment_migration"]), None)

    @property
    def has_new_model(self) -> bool:
        """The earlier segments came from another model, so a move need not be the customer's doing."""
        return self.since is not None and self.info["model_as_of_date"] == self.info["as_of_date"]

    @property
    def movements(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for row in self.tables["segment_migration"]:
            counts[row["movement"]] += row["accounts"]
        return counts

    @property
    def changes(self) -> list[str]:
        if not self.info:
            return []
        said = [self._moves(), *self._drift()]
        if self.changed:
            closed = f" ({self.changed.closed:,} closed)" if self.changed.closed else ""
            said.append(
                f"Accounts that behave differently from their own past: {self.changed.accounts:,}, of which "
                f"{self.changed.worse:,} for the worse{closed}."
            )
        return said

    @property
    def steps(self) -> list[str]:
        """The most pressing first."""
        steps = [with_labels(self.info["promotion_advice"])] if self.info.get("promotion_advised") else []
        if self.changed and (worse := self.changed.worse - self.changed.closed):
            steps.append(
                f"Look at the {counted(worse, 'open account')} that changed for the worse, in `behavior_changes`."
            )
        raised = [row for row in self.findings if row["events"] and row["lift"] >= ACTIONABLE_LIFT]
        if top := min(raised, key=lambda row: (row["outcome"] != "bad_loan", -row["lift"]), default=None):
            steps.append(
                f"Look into “{top['segment_name']}”. {top['description']}" + f" {CIRCULAR}" * top["is_circular"]
            )
        if not self.verdict.get("follows_groups", True) and (groups := self.verdict["distinct_groups"]) > 1:
            how = "`natural_group_id` in `customer_segments`" if self.info else "`--method groups`"
            steps.append(f"The data has {groups} real groups, and not all are segments. For those, use {how}.")
        return [*steps, self._use()]

    @property
    def findings(self) -> list[Row]:
        """The outcomes that are beyond chance and large enough to matter, the surest first."""
        rows = [row for row in self.tables["segment_outcomes"] if row["stands_out"]]
        large = [row for row in rows if row["events"] is None or not 1 / NOTABLE_LIFT < row["lift"] < NOTABLE_LIFT]
        return sorted(large, key=lambda row: row["p_value"])

    def _neighbours(self, segment: int, is_valley: bool) -> str:
        boundaries = [r for r in self.tables["segment_boundaries"] if (r["boundary_kind"] == "valley") == is_valley]
        pairs = [(row["segment_a"], row["segment_b"]) for row in boundaries]
        return ", ".join(str(a + b - segment) for a, b in pairs if segment in (a, b))

    def _moves(self) -> str:
        if self.since is None:
            return "This is the first date, so there are no earlier segments to compare with."
        counts = self.movements
        moved = f"{counts['moved']:,} of {counted(counts['moved'] + counts['stayed'], 'account')}"
        if self.since == self.info["as_of_date"]:
            return f"The date is the same and the model is new. It puts {moved} in another segment."
        cause = " The model is new, which causes some of that." if self.has_new_model else ""
        got, lost = (
            sum(r["accounts"] for r in self.tables["segment_migration"] if r[none] is None and r[some] is not None)
            for none, some in permutations(["from_segment_id", "to_segment_id"])
        )
        return f"Since {self.since}, {moved} changed segment.{cause} Another {got:,} got one, and {lost:,} lost theirs."

    def _drift(self) -> list[str]:
        drift = self.tables["feature_drift"]
        if not drift or self.info["model_as_of_date"] == self.info["as_of_date"]:
            return []
        shifted = [f"{with_labels(row['feature'])} ({direction(row)})" for row in drift if row["status"] != "ok"]
        if not shifted:
            return ["As a whole, accounts behave as they did when the model was made."]
        return [f"Since the model was made, accounts as a whole have shifted in {', '.join(shifted)}."]

    def _use(self) -> str:
        if self.verdict["verdict"] == "no_structure":
            return (
                "Build nothing on these segments. Bands of the one measure that you care about are easier to explain."
            )
        if not self.info:
            return "To work with the segments, use their rules, or let `-o` write each row's segment."
        return "For a campaign, take its list from `customer_segments`, and test it against a control group."


def direction(drift: Row) -> str:
    """Of the median. A feature can also drift in its spread alone."""
    change = drift["current_median"] - drift["training_median"]
    return "higher" if change > 0 else "lower" if change < 0 else "same median"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
