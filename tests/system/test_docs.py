"""What the manual shows works."""
import re

from rig import SOURCE
from test_measuring import pause_worker

SCHEMA = (SOURCE / "docs/schema.md").read_text()


def test_every_documented_query_answers_and_every_column_is_documented(lab):
    lab.iolab("run queue-depth --local 2 --size=1m --runtime=10ms --ramp_time=0 --repeat=1")
    (lab.dir / "sub").mkdir()
    run = lab.start("run mmap-stall --size=1m --bs=1m --runtime=900ms --dir=sub")
    pause_worker(run, 0.3, after=0.3)
    lab.finish(run)
    queries = re.findall(r"```sql\n(.*?)```", SCHEMA, re.S)
    assert len(queries) >= 12
    has_device = lab.value("SELECT count(*) FROM counters WHERE name = 'device_writes'")
    for query in queries:
        assert lab.json("sql", query) or ("device_" in query and not has_device), query
    for view in lab.column("SELECT name FROM sqlite_master WHERE type = 'view'"):
        [line] = re.findall(rf"^\| `{view}` \|.*", SCHEMA, re.M)
        for column in lab.column(f"SELECT name FROM pragma_table_info('{view}')"):
            assert f"`{column}`" in line
