"""A history's load on a coordinator and two workers, and how its work is spread over them."""

import csv
import io
import sys
import time
from pathlib import Path

from . import workload
from .measure import DWHC, ROOT, Settings, agree, execute, table, write

CLUSTER = ROOT / "scripts/trino"
WORKERS = ["worker-1", "worker-2"]
# A file is read by one node, so the delivery comes in several.
FILES = 8
# A stage that handles half as many rows as were delivered is uneven if one node gets more of them than this.
MOST = 0.8
# Trino 434 looks for rows that match twice by the stored row's id, and so on one node for all that it inserts.
UNEVEN_IN_TRINO = 1

DEFINITIONS = f"""
tables:
  {workload.SOURCE}: {{primary_key: id, columns: {workload.DECLARED}}}
historizations:
  stg.customer: {{source: {workload.SOURCE}, package: stage}}
"""
VALUES = """id, format('Customer %d', id), format('Street %d', id % 5000), format('City %d', id % 700),
    format('Country %d', id % 40), IF(id % 9 > 0, format('0%d', id + 7000000)), id % 12, id % 1000, id % 100000 * 0.25,
    date_add('day', id % 4000, DATE '2010-01-01'), date_add('second', id % 86400, TIMESTAMP '2020-01-01'), id % 3 = 0"""


class Catalog:
    def __init__(self, url: str, project: Path) -> None:
        self.url, self.project = url, project

    def dwhc(self, *arguments: str) -> str:
        return execute([DWHC, *arguments, "--database", self.url], self.project).output

    def query(self, sql: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.dwhc("query", sql, "--format", "csv"))))[1:]

    def insert(self, first: int, last: int) -> None:
        ids = f"(SELECT sequential_number AS id FROM TABLE(sequence(start => {first}, stop => {last})))"
        self.query(f"INSERT INTO {workload.SOURCE} SELECT {VALUES} FROM {ids}")

    def load(self, name: str, day: int, rows: int) -> list[str | float]:
        start = time.perf_counter()
        self.dwhc("run", "--load-time", workload.day(day))
        seconds = time.perf_counter() - start
        tasks = self.query(
            """SELECT stage_id, node_id, SUM(processed_input_rows), SUM(split_cpu_time_ms) FROM system.runtime.tasks
            WHERE query_id = (
                SELECT max_by(query_id, created) FROM system.runtime.queries WHERE regexp_like(query, '(?m)^MERGE INTO')
            )
            GROUP BY 1, 2"""
        )
        stages: dict[str, list[int]] = {}
        for stage, _, handled, _ in tasks:
            stages.setdefault(stage, []).append(int(handled))
        large = [shares for shares in stages.values() if sum(shares) >= rows / 2]
        uneven = sum(max(shares) > MOST * sum(shares) for shares in large)
        nodes = [[task for task in tasks if task[1] == node] for node in [*WORKERS, "coordinator"]]
        millions = [sum(int(task[2]) for task in own) / 1e6 for own in nodes]
        cpu = [sum(int(task[3]) for task in own) / 1e3 for own in nodes[:2]]
        return [name, seconds, *millions, *cpu, str(len(large)), str(uneven)]

    def digest(self, rows: str) -> str:
        return str(self.query(f"SELECT COUNT(*), checksum(ROW({workload.NAMES})) FROM {rows}"))


def measure(catalog: Catalog, rows: int) -> list[list[str | float]]:
    catalog.dwhc("deploy")
    for part in range(FILES):
        catalog.insert(rows * part // FILES + 1, rows * (part + 1) // FILES)
    results = [catalog.load("first", 1, rows), catalog.load("no changes", 2, rows)]
    catalog.query(f"UPDATE {workload.SOURCE} SET visits = visits + 1 WHERE id % 20 = 0")
    catalog.query(f"DELETE FROM {workload.SOURCE} WHERE id % 100 = 1")
    catalog.insert(rows + 1, rows + max(rows // 100, 1))
    results.append(catalog.load("changes", 3, rows))
    current = "stg.customer WHERE dat_bis_hist = TIMESTAMP '9999-12-31'"
    agree("the loads", {one: catalog.digest(one) for one in [workload.SOURCE, current]})
    [[versions, keys]] = catalog.query("SELECT COUNT(*), COUNT(DISTINCT satz_id) FROM stg.customer")
    agree("counting versions", {"rows": versions, "surrogate keys": keys})
    return results


def run(settings: Settings) -> None:
    files = {"dwhc.yaml": "name: bench\ndialect: postgres\ntargets: [trino]\n", "definitions/all.yaml": DEFINITIONS}
    url = execute([CLUSTER, "start"]).output.splitlines()[-1]
    try:
        results = measure(Catalog(url, write(settings.folder, files)), settings.rows)
    finally:
        execute([CLUSTER, "stop"])
    header = ["Load", "Seconds", *(f"Million rows, {node}" for node in [*WORKERS, "coordinator"])]
    header += [*(f"CPU seconds, {node}" for node in WORKERS), "Large stages", "Uneven ones"]
    table(f"Historizing {settings.rows:,} rows on Trino", header, results)
    if any(int(result[-1]) > UNEVEN_IN_TRINO for result in results):
        sys.exit("Large stages of the load ran mostly on one node.")
