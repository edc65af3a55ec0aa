"""Reading plans: fio's syntax, sweeps and flags, files as people save them, and mistakes."""
import os

import pytest

from rig import KIB, MIB, SECOND, TINY
from said import lines_with

CLEAN = """\
[global]
ioengine=libaio
direct=1
bs=4k
[readers]
rw=randread
size=16m
iodepth={1,8}
time_based
runtime=2s
"""


def plan(lab, text, *flags, **options):
    return lab.json("plan", lab.write("plan.fio", text).name, *flags, **options)


def params(rows, *names):
    return [tuple(row["params"].get(name) for name in names) for row in rows]


def shout(line):
    name, equals, value = line.partition("=")
    return line if line == "[readers]" else name.upper() + equals + value.upper()


@pytest.mark.parametrize("saved", [
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.rstrip(),
    CLEAN.replace("\n", "\r\n").encode("utf-16"), ("\ufeff" + CLEAN).encode("utf-16-be"),
    CLEAN.replace("\n", " \t\n\t  "), CLEAN.replace("=", " = "), CLEAN.replace("=", "\t=\t"),
    CLEAN.replace("\n", " ; a comment\n\n# another\n"), CLEAN.replace("{1,8}", "{ 1, 8 }"),
    CLEAN.replace("4k", "4 KB"), CLEAN.replace("4k", "4096"), CLEAN.replace("16m", "16MiB"),
    CLEAN.replace("2s", "2000ms"), CLEAN.replace("direct=1", "buffered=0"),
    CLEAN.replace("bs=", "blocksize="), "\n".join(map(shout, CLEAN.splitlines())),
    b"; caf\xe9\n" + CLEAN.encode(),
], ids=range(19))
def test_a_plan_as_people_save_it_reads_like_the_clean_one(lab, saved):
    assert plan(lab, saved) == plan(lab, CLEAN)


def test_utf_16_without_a_byte_order_mark_is_refused(lab):
    path = lab.write("plan.fio", CLEAN.encode("utf-16-le"))
    assert "byte-order mark" in lab.iolab(f"plan {path}", code=2).stderr


@pytest.mark.parametrize("lines, wanted", [
    ("iodeph=4", "iodepth?"),
    ("ioengine=libaoi", "libaio?"),
    ("rw=randomread", "randread?"),
    ("ioengine=mmap\nmap_flags=populte", "populate?"),
    ("bs=4q", "bs"), ("bs=0", "bs"), ("bs=", "bs"), ("iodepth=-1", "iodepth"),
    ("filesize=99999999999999999999", "filesize"), ("filesize=20000p", "filesize"),
    ("runtime=9999999999h", "runtime"), ("rw=randrw\nrwmixread=101", "rwmixread"),
    ("direct=1\nbuffered=1", "direct"), ("bs=4k\nbs=8k", "bs"),
    ("rw=randrw\nrwmixread=70\nrwmixwrite=70", "rwmix"),
    ("bssplit=4k/70:8k/70", "100"), ("time_based", "runtime"),
    ("map_flags=populate", "ioengine=mmap"), ("bs={4k,8k", "}"), ("bs={4k,4096}", "4k"),
    ("bs=${UNSET_NAME}", "UNSET_NAME"), ("[unclosed", "]"),
    ("exec_prerun=true", "exec_prerun"), ("ioengine=rbd", "rbd"),
    ("include nowhere.fio", "nowhere"),
])
def test_a_mistake_is_refused_with_its_line_and_nothing_runs(lab, lines, wanted):
    lab.write("plan.fio", f"[job]\nsize=1m\n{lines}\n")
    said = lab.refusal("run plan.fio")
    assert f"plan.fio:{3 + lines.count(chr(10))}" in said and wanted in said
    assert not lab.db.exists() and os.listdir(lab.dir) == ["plan.fio"]


def test_each_global_applies_to_the_jobs_after_it(lab):
    rows = plan(lab, "[global]\nsize=1m\n[a]\n[global]\nbs=8k\n[a]\n[c]\nname=named\nbs=1k\n")
    assert params(rows, "bs") == [(4 * KIB,), (8 * KIB,), (KIB,)]
    assert len({row["job"] for row in rows}) == 3 and rows[2]["job"] == "named"


def test_stonewall_starts_a_group(lab):
    rows = plan(lab, "[global]\nsize=1m\n[a]\n[b]\n[c]\nstonewall\n[d]\n")
    assert [row["case_number"] for row in rows] == [1, 1, 2, 2]


def test_includes_and_the_environment_are_expanded(lab):
    (lab.dir / "parts").mkdir()
    lab.write("parts/inner.fio", "bs=${BLOCK}\n")
    lab.write("parts/outer.fio", "size=1m\ninclude inner.fio\n")
    rows = plan(lab, "[a]\ninclude parts/outer.fio\n", env={"BLOCK": "{8k,16k}"})
    assert params(rows, "bs", "size") == [(8 * KIB, MIB), (16 * KIB, MIB)]


def test_a_plan_that_includes_itself_is_refused(lab):
    lab.write("plan.fio", "[a]\ninclude plan.fio\n")
    assert "plan.fio:2" in lab.refusal("plan plan.fio")


def test_a_machines_own_sizes_are_filled_in(lab):
    lab.write("plan.fio", "[a]\nioengine=null\nbs=$pagesize\nnumjobs=$ncpus\n"
                          "size=($mb_memory*$pagesize)\n")
    page = os.sysconf("SC_PAGESIZE")
    row = lab.one("run plan.fio")
    assert row["ops"] == os.cpu_count() * (os.sysconf("SC_PHYS_PAGES") * page // MIB)
    assert row["bytes"] == row["ops"] * page


def test_sweeps_multiply_and_are_named_in_order(lab):
    rows = lab.json("plan locked-buffers --repeat=3")
    assert len(rows) == 8 and rows[0]["rounds"] == 3
    assert plan(lab, "[a]\nsize=1m\nrepeat=7\n")[0]["rounds"] == 7
    assert rows[0]["variant"] == "buffer_data=untouched buffer_lock=none nrfiles=1"
    assert len({row["case_key"] for row in rows}) == 8


def test_a_global_sweep_is_one_axis_and_each_jobs_own_is_another(lab):
    rows = plan(lab, "[global]\nsize={1m,2m}\n[a]\nbs={4k,8k}\n[b]\nbs={1k,2k}\n")
    assert len(rows) == 16 and rows[0]["variant"] == "a.bs=4k b.bs=1k size=1m"


def test_a_flag_overrides_an_option_and_its_sweep_and_vary_adds_one(lab):
    rows = plan(lab, CLEAN, "--iodepth", "4", "--runtime=1m", "--vary", r"bs=8k,4k\,16k")
    assert params(rows, "iodepth", "runtime", "bs") == \
        [(4, 60 * SECOND, 8 * KIB), (4, 60 * SECOND, "4k,16k")]


def test_what_a_shell_makes_of_braces_points_to_vary(lab):
    assert "--vary" in lab.refusal("plan --name=a --size=1m --bs=4k --bs=8k")


def test_a_plan_comes_from_standard_input(lab):
    assert lab.json("plan -", stdin=CLEAN) == plan(lab, CLEAN)


def test_options_for_fios_output_get_one_note(lab):
    said = lab.iolab(f"plan {TINY} --group_reporting --thread --eta=never").stderr
    assert said.count("note") == 1 and all(w in said for w in ("group_reporting", "thread", "eta"))


def test_a_suffix_that_fio_reads_as_decimal_gets_a_note(lab):
    assert "fio" in lab.iolab("plan --name=a --size=4MiB").stderr


def test_a_case_key_follows_the_work_and_nothing_else(lab):
    def key(flags):
        return lab.one(f"plan --rw=randread --size=1m {flags}")["case_key"]
    assert key("--name=a") == key("--name=b --bs=4096 --repeat=3 --directory=/x --stall_min=1s "
                                  "--keep_files --schedule=serial") != key("--name=a --bs=8k")


def test_an_absurd_sweep_is_refused(lab):
    levels = ",".join(str(number) for number in range(1, 1001))
    said = lab.refusal(f"plan {TINY}", *(f"--vary={name}={levels}"
                                         for name in ("numjobs", "loops", "randseed", "offset")))
    assert "4096" in said


def test_an_empty_half_keeps_the_global_value(lab):
    rows = plan(lab, "[global]\nsize=1m\nrw=rw\nbs=64k\nrate_iops=100,200\n"
                     "[a]\nbs=,8k\nrate_iops=50,\n[b]\nbs=8k,\nrate_iops=,50\n")
    assert params(rows, "bs", "rate_iops") == [("64k,8k", "50,200"), ("8k,64k", "100,50")]
    assert lines_with(lab.refusal("plan plan.fio --bs=,4k"), "--bs", "both")


def test_sync_on_a_mapping_gets_a_note(lab):
    line = "plan --name=w --rw=write --size=1m --sync=dsync --prefill=1"
    assert lines_with(lab.iolab(f"{line} --ioengine=mmap").stderr, "sync", "mapped")
    assert not lab.iolab(line).stderr  # `plan` measures nothing, so a busy host cannot add to it
