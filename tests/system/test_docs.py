"""What the manual shows works."""
import re

import pytest

import manual
from rig import BUILD, MS, SOURCE, closed_port, shell

SCHEMA = (SOURCE / "docs/schema.md").read_text()


def test_every_documented_query_answers_and_every_column_is_documented(lab):
    lab.iolab("run queue-depth --local 2 --size=1m --runtime=10ms --ramp_time=0 --repeat=1")
    (lab.dir / "sub").mkdir()
    lab.iolab("run mmap-stall --size=1m --bs=1m --runtime=300ms --repeat=1 --dir=sub")
    lab.sql("REPLACE INTO stall SELECT max(trial_id), 0, ?, ?, 'unknown' FROM result",
            100 * MS, 150 * MS)
    queries = re.findall(r"```sql\n(.*?)```", SCHEMA, re.S)
    assert len(queries) >= 12
    has_device = lab.value("SELECT count(*) FROM counters WHERE name = 'device_writes'")
    for query in queries:
        assert lab.json("sql", query) or ("device_" in query and not has_device), query
    for view in lab.column("SELECT name FROM sqlite_master WHERE type = 'view'"):
        [line] = re.findall(rf"^\| `{view}` \|.*", SCHEMA, re.M)
        for column in lab.column(f"SELECT name FROM pragma_table_info('{view}')"):
            assert f"`{column}`" in line


@pytest.mark.parametrize("page", [name for name in manual.PAGES if manual.commands(name)])
def test_the_commands_of_a_page_run(lab, page):
    lab.agent("dut")
    port, key = closed_port(), lab.iolab("key").stdout.strip()
    lab.env["XDG_STATE_HOME"] = str(lab.root)
    lab.cleanup.callback(shell, BUILD / "iolab-agent", "--stop", env=lab.env)
    lab.iolab("run --name=first --size=64k --vary bs=4k,8k --repeat=1")
    script = "\n".join(manual.commands(page))
    for shown, real in (("AGENT_KEY", "$(iolab-agent --print-key)"),
                        ("--allow KEY", f"--allow {key}"),
                        ("0.0.0.0:7465", f"127.0.0.1:{port}"),
                        ("10.0.0.7:7465", f"127.0.0.1:{port}")):
        script = script.replace(shown, real)
    manual.run(lab, script)


def test_pages_name_only_files_and_make_targets_that_exist():
    rules = \
        "".join(path.read_text() for path in [SOURCE / "Makefile", *SOURCE.glob("packaging/*.mk")])
    for page in manual.PAGES:
        text = (SOURCE / page).read_text()
        for link in re.findall(r"\]\(([^)#]+)", text):
            assert (SOURCE / page).parent.joinpath(link).exists(), (page, link)
        for path in re.findall(r"`((?:agent|controller|proto|tests|packaging)/[\w/.]+)`", text):
            assert (SOURCE / path).exists(), (page, path)
        for target in re.findall(r"(?:^|`|sudo )g?make\s([a-z][a-z\d-]+)", text, re.M):
            pattern = target.rpartition("-")[0] + "-%"
            assert re.search(rf"^([\w-]+ )*({target}|{pattern}):", rules, re.M), (page, target)


def test_links_name_only_headings_that_exist():
    for page in manual.PAGES:
        for link, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)", (SOURCE / page).read_text()):
            text = ((SOURCE / page).parent / link if link else SOURCE / page).read_text()
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                              for heading in re.findall(r"^#+ (.*)", text, re.M)], (page, anchor)


def test_pages_name_only_flags_that_the_help_has(lab):
    helps = [path.read_text() for path in SOURCE.glob("controller/cli/help/*.txt")]
    known = set(re.findall(r"--[\w-]+", " ".join([*helps, shell(BUILD / "iolab-agent", "--help")])))
    known |= {f"--{row['option']}" for row in lab.json("options")}
    for page in manual.PAGES:
        for command in re.findall(r"(?:^|[`$] ?|sudo )(iolab(?:-agent)? [^`\n]*)",
                                  (SOURCE / page).read_text(), re.M):
            own = re.sub(r"'[^']*'| -- .*", "", command)
            assert set(re.findall(r" (--[\w-]+)(?=[ =]|$)", own)) <= known, (page, command)


def test_the_option_reference_is_current():
    assert shell(SOURCE / "scripts/option-reference", BUILD / "iolab") == \
        (SOURCE / "docs/options.md").read_text(), "run `make docs`"


def test_the_plans_that_the_manual_shows_have_their_cases(lab):
    for page, counts in {"README.md": [2], "docs/guides/flag.md": [1],
                         "docs/plans.md": [4, 6]}.items():
        plans = manual.blocks(page, "ini")
        assert [len(lab.json("plan -", stdin=plan)) for plan in plans] == counts
