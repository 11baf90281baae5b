"""Whether a load's cost follows its work, and not the size of what is stored."""

from functools import partial
from pathlib import Path
from statistics import median

from . import databases, workload
from .databases import Database
from .measure import Settings, agree, table
from .tools import HISTORY, Dwhc
from .workload import SOURCE

CLOSED_VERSIONS = 10
DELTA = 1000
DELTAS = 20


def with_past(settings: Settings, database: Database, versions: int) -> float:
    """A load that changes 5% of the keys, each of which has this many closed versions."""
    database.reset()
    project = Dwhc(settings.folder / "past", database, HISTORY)
    database.sql(workload.insert(1, settings.rows))
    for day in range(1, versions + 2):
        database.sql(f"UPDATE {SOURCE} SET segment = {day};")
        database.settle()
        project.load(day)
    seconds = []
    for turn in range(settings.rounds):
        # Delivered anew, so that the source is as compact after many days as after one.
        database.sql(f"TRUNCATE {SOURCE}; {workload.insert(1, settings.rows)}".replace("id % 12", str(versions + 1)))
        database.sql(f"UPDATE {SOURCE} SET visits = -1 WHERE id % 20 <= {turn};")
        database.settle()
        seconds.append(database.seconds(partial(project.load, versions + 2 + turn)))
    expected = settings.rows * (versions + 1) + settings.rows // 20 * settings.rounds
    agree("the loads", {"stored": int(database.value("SELECT COUNT(*) FROM stg.customer;")), "expected": expected})
    return median(seconds)


def deltas(folder: Path, database: Database, stored: int) -> float:
    """The mean of many deltas, since one is too short for the kernel's clock."""
    database.reset()
    project = Dwhc(folder / "delta", database, HISTORY + "    missing_records: do_not_close\n")
    database.sql(workload.insert(1, stored))
    project.load(1)
    seconds = 0.0
    for turn in range(1, DELTAS + 1):
        spread = f"UPDATE {SOURCE} SET id = (id - 1) * {stored // DELTA} + {turn}, visits = -1;"
        database.sql(f"TRUNCATE {SOURCE}; {workload.insert(1, DELTA)} {spread}")
        if turn == 1:
            database.settle()
        seconds += database.seconds(partial(project.load, turn + 1))
    found = int(database.value("SELECT COUNT(*) FROM stg.customer;"))
    agree("the deltas", {"stored": found, "expected": stored + DELTA * DELTAS})
    return seconds / DELTAS


def run(settings: Settings) -> None:
    rows: list[list[str | float]] = []
    for engine in settings.engines:
        with databases.start(engine, settings.folder) as database:
            without, with_closed = (with_past(settings, database, versions) for versions in (0, CLOSED_VERSIONS))
            what = f"{engine}: no closed versions, and {CLOSED_VERSIONS} for each key"
            rows.append([what, without, with_closed, with_closed / without])
            if engine == "postgres":
                few, many = settings.rows // 10, settings.rows * 10
                small, large = (deltas(settings.folder, database, stored) for stored in (few, many))
                what = f"{engine}: {DELTA:,} changes into {few:,} current rows, and into {many:,}"
                rows.append([what, f"{small:.3f}", f"{large:.3f}", large / small])
    table("The cost of what is stored: CPU seconds of one load", ["", "little", "much", "ratio"], rows)
