"""`berka export-sql`."""

from sqlglot import Dialects

from orchestration.cli.terminal import synthetic_mark
from orchestration.config.settings import stored_settings
from orchestration.errors import UsageError
from orchestration.home import Home
from orchestration.home.releases.ancestry import require_release
from orchestration.home.releases.frames import read_parquet_head
from orchestration.home.releases.models import load_model
from orchestration.segments.export import TABLE, scoring_query


def export_sql(home: Home, release_id: str | None, dialect: str) -> None:
    known = sorted(each.value for each in Dialects if each.value)
    name = {"postgresql": "postgres"}.get(dialect.lower(), dialect.lower())
    if name not in known:
        raise UsageError(f"There is no dialect {dialect!r}. There are: {', '.join(known)}.")
    release = require_release(home, release_id)
    model, (features, _) = load_model(release).model, read_parquet_head(release.file(f"{TABLE}.parquet"), 1)
    query = scoring_query(model, stored_settings(release.manifest["settings"]).model, features.dtypes.to_dict())
    print(f"-- The segments of model {model.model_id}, from release {release.id}{synthetic_mark(release)}.")
    print(query.sql(name, pretty=True))
