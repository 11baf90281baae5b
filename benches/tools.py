"""A project for each tool, and how it is run."""

import json
from collections.abc import Mapping
from pathlib import Path

from . import workload
from .databases import Database, DuckDb, Postgres
from .measure import DWHC, TOOLS, Cost, execute, write

PEERS = TOOLS / "peers"
SOURCE_TABLE = f"tables:\n  {workload.SOURCE}: {{primary_key: id, columns: {workload.DECLARED}}}\n"
HISTORY = f"historizations:\n  stg.customer:\n    source: {workload.SOURCE}\n    package: history\n"


class Dwhc:
    """The built scripts, run by the engine's own client."""

    def __init__(self, folder: Path, database: Database, definitions: str) -> None:
        self.database = database
        settings = f"name: bench\ndialect: {database.engine}\n"
        write(folder, {"dwhc.yaml": settings, "definitions/all.yaml": SOURCE_TABLE + definitions})
        execute([DWHC, "build", folder])
        self.scripts = folder / "build" / database.engine
        database.sql((self.scripts / "deploy.sql").read_text())

    def script(self, day: int, package: str) -> str:
        if self.database.engine == "postgres":
            return f"CALL cfg.run_{package}(load_time => '{workload.day(day)}');"
        statements = (self.scripts / f"run/{package}.sql").read_text()
        return f"SET VARIABLE load_time = TIMESTAMP '{workload.day(day)}';\n{statements}"

    def load(self, day: int, package: str = "history") -> Cost:
        return self.database.sql(self.script(day, package))


class Dbt:
    def __init__(self, folder: Path, database: Database, files: Mapping[str, str], peer: str = "dbt") -> None:
        self.program = PEERS / peer / "bin/dbt"
        profile = {"bench": {"target": "it", "outputs": {"it": {"schema": "stg", **self.output(database)}}}}
        project = "name: bench\nprofile: bench\nflags: {send_anonymous_usage_stats: false}\n"
        self.folder = write(folder, {"dbt_project.yml": project, "profiles.yml": json.dumps(profile), **files})

    @staticmethod
    def output(database: Database) -> dict[str, str | int]:
        if isinstance(database, DuckDb):
            return {"type": "duckdb", "path": str(database.path)}
        assert isinstance(database, Postgres)
        login = {"user": "dwhc", "password": "", "dbname": "bench"}
        return {"type": "postgres", "host": "127.0.0.1", "port": database.port, **login}

    def run(self, *arguments: str) -> Cost:
        return execute([self.program, *arguments, "--no-version-check"], self.folder)


def snapshot(name: str, source: str) -> str:
    return f"""{{% snapshot {name} %}}
{{{{ config(target_schema='stg', unique_key='id', strategy='check', check_cols={list(workload.VALUES)},
    hard_deletes='invalidate') }}}}
SELECT {workload.NAMES} FROM {source}
{{% endsnapshot %}}
"""


class SqlMesh:
    def __init__(self, folder: Path, database: Database, files: Mapping[str, str]) -> None:
        # Its own state lies in another file, so that the database does only the load.
        state = {"type": "duckdb", "database": str(folder / "state.duckdb")}
        config = {
            "gateways": {"it": {"connection": self.connection(database), "state_connection": state}},
            "model_defaults": {"dialect": database.engine, "start": "2024-02-29"},
            "disable_anonymized_analytics": True,
        }
        self.folder = write(folder, {"config.yaml": json.dumps(config), **files})

    @staticmethod
    def connection(database: Database) -> dict[str, str | int]:
        if isinstance(database, DuckDb):
            return {"type": "duckdb", "database": str(database.path)}
        assert isinstance(database, Postgres)
        login = {"user": "dwhc", "password": "", "database": "bench"}
        return {"type": "postgres", "host": "127.0.0.1", "port": database.port, **login}

    def run(self, statement: str) -> Cost:
        """Its command line cannot set the time of a run, so this goes through its Python interface."""
        program = f"import sqlmesh\ncontext = sqlmesh.Context()\n{statement}"
        return execute([PEERS / "sqlmesh/bin/python", "-c", program], self.folder)


def scd_model(name: str, source: str) -> str:
    typed = ", ".join(f"{column}::{ty} AS {column}" for column, ty in workload.COLUMNS.items())
    kind = f"unique_key id, columns [{', '.join(workload.VALUES)}], invalidate_hard_deletes true"
    return f"MODEL (name {name}, kind SCD_TYPE_2_BY_COLUMN ({kind}));\nSELECT {typed} FROM {source}"
