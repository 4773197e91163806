"""What the report shows of the evidence, and of how k was chosen."""

from ml.evidence.groups.boundaries import MAX_P_VALUE
from orchestration.report.charts import Line, Plot, area
from orchestration.report.subject import Subject
from orchestration.segments.summary import Row

NULLS = {"uniform": "Evenly spread", "shuffle": "Shuffled columns", "copula": "Same correlations"}
# A dip that is shallower than this does not show in the picture.
VISIBLE_DEPTH = 0.1


def density(boundary: Row) -> str:
    return area(boundary["density"])


def caption(s: Subject, boundary: Row) -> str:
    """First what decided its kind, then what its picture shows."""
    depth, p_value, kind = boundary["valley_depth"], boundary["p_value"], boundary["boundary_kind"]
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
    if depth < VISIBLE_DEPTH:
        dip = "On this line the density hardly dips."
    elif p_value > MAX_P_VALUE and kind == "valley":  # Its picture may be of another line than the one that was tested.
        dip = f"The density dips by {depth:.0%}."
    elif p_value > MAX_P_VALUE:
        dip = f"The density dips by {depth:.0%}, but on this line alone chance could do that ({p})."
    else:
        unsure = "" if kind == "valley" else ", but repeated searches find no firm valley that parts the two"
        dip = f"The density dips by {depth:.0%} ({p}){unsure}."
    if kind == "valley":
        return f"They lie in different natural groups. {dip}"
    return f"One value parts them: {s.in_labels(boundary['rule'])}. {dip}" if kind == "rule" else dip


def gaps(s: Subject) -> Plot:
    by_null = s.tables["null_comparison"].groupby("null_model", sort=False)
    lines = [Line(NULLS[null], rows.k, rows.gap) for null, rows in by_null]
    return Plot("Gap to tables without groups, by k", lines, len(s.tables["segment_stability"]))


def criterion(s: Subject, column: str, title: str) -> Plot:
    """One line per algorithm that has the criterion."""
    table = s.tables["clustering_evaluation"]
    by_algorithm = table.dropna(subset=column).groupby("algorithm", sort=False)
    lines = [Line("Mixture" if name == "GMM" else name, rows.k, rows[column]) for name, rows in by_algorithm]
    return Plot(title, lines, int(table.k[table.is_selected_solution].iloc[0]))
