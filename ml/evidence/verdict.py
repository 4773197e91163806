"""The verdict's row, with its explanation in plain sentences."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ml.evidence.gather import Evidence
from ml.segmentation.sweep import Choice


def verdict_table(
    evidence: Evidence, names: Mapping[int, str], choice: Choice, transform: str, remedy: str
) -> pd.DataFrame:
    """`remedy` is what the reader does to make the groups the segments."""
    sentences = [_finding(evidence, names), _caveat(evidence, names, remedy), _basis(transform)]
    row = {
        "verdict": evidence.verdict,
        "distinct_groups": evidence.groups.count,
        "follows_groups": evidence.follows_groups,
        "selected_k": choice.k,
        "k_source": choice.source,
        "explanation": " ".join(sentence for sentence in sentences if sentence),
        "k_explanation": choice.note,
        "first_component_share": evidence.gradient.first_component_share,
        "centre_alignment": evidence.gradient.centre_alignment,
        "centres_line_up": evidence.gradient.centres_line_up,
        "sample_size": len(evidence.labels),
    }
    return pd.DataFrame([row])


def _finding(evidence: Evidence, names: Mapping[int, str]) -> str:
    k, verdict = len(evidence.stability), evidence.verdict
    if k == 1:
        return "Every row falls into one segment, so there is no boundary to test."
    segments = "both segments" if k == 2 else f"all {k} segments"
    if verdict == "distinct":
        return f"The groups are real: {segments} are stable, and the data thins out between each and its neighbours."
    if verdict == "partly_distinct":
        return _partly(evidence, names)
    joined = "cuts and single-column rules" if (evidence.boundaries.boundary_kind == "rule").any() else "cuts"
    if verdict == "continuum":
        along = "along one gradient" if evidence.gradient.centres_line_up else "through one continuous cloud"
        along = "through dense data" if evidence.groups.count > 1 else along
        kind = f"cuts {along}" if joined == "cuts" else joined
        return f"The {k} segments are stable {kind}: usable bands, but a decision and not a discovery."
    reason = (
        "not all come back in a refit" if evidence.beats_shuffle else "they are no tighter than in shuffled columns"
    )
    return f"The {k} segments are arbitrary {joined}: no valley parts them, and {reason}."


def _partly(evidence: Evidence, names: Mapping[int, str]) -> str:
    parts = evidence.segments_by_group
    if len(parts) == 1:
        pairs = evidence.valleys[["segment_a", "segment_b"]].to_numpy()
        most = int(pd.Series(pairs.ravel()).mode()[0])
        across = _listed((a + b - most for a, b in pairs if most in (a, b)), names)
        return f"A valley parts “{names[most]}” from {across}, but other segments bridge the gap."
    if len(parts) == len(evidence.stability) and not evidence.follows_groups:
        return f"Valleys part the {len(parts)} segments, but not each of them is one group."
    alone = [part[0] for part in parts if len(part) == 1]
    clauses = [f"{_listed(alone, names)} {'stands' if len(alone) == 1 else 'stand'} apart"] if alone else []
    for part in parts:
        if len(part) > 1:
            who = f"the other {len(part)}" if len(alone) == len(parts) - 1 else _listed(part, names)
            has_valley = evidence.valleys[["segment_a", "segment_b"]].isin(part).all(axis=1).any()
            clauses.append(f"{who} are parts of one group{'' if has_valley else ', with no valley between them'}")
    return f"Valleys part the {len(evidence.stability)} segments into {len(parts)} groups: {'; '.join(clauses)}."


def _caveat(evidence: Evidence, names: Mapping[int, str], remedy: str) -> str:
    clauses = []
    if not evidence.follows_groups:
        clauses.append(
            f"the data has {evidence.groups.count} firm groups, which these segments do not follow ({remedy})"
        )
    if unstable := evidence.unstable:
        who = _listed(unstable, names) if len(unstable) <= 3 else f"{len(unstable)} of the segments"
        clauses.append(f"{who} {'is' if len(unstable) == 1 else 'are'} unstable")
    return f"Note that {', and that '.join(clauses)}." if clauses else ""


def _basis(transform: str) -> str:
    scaling = "Yeo-Johnson transformed, standardised" if transform == "yeo-johnson" else "standardised"
    return f"This holds for Euclidean distance on {scaling} columns."


def _listed(segments: Iterable[int], names: Mapping[int, str]) -> str:
    *first, last = [f"“{names[segment]}”" for segment in segments]
    return f"{', '.join(first)} and {last}" if first else last
