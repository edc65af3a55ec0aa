"""fio's other outputs coming in, and its JSON going out."""
import json

import pytest

JOB = ("fio --name=a --filename=f --size=4m --rw=randrw --fsync=8 --bs=8k --time_based "
       "--runtime=300ms --rate_iops=2000")
FIGURES = """job direction machine target ops bytes duration_ns iops bytes_per_s lat_mean_ns
    lat_p50_ns lat_p99_ns lat_p999_ns lat_max_ns cpu_ns_per_op service_p99_ns stall_count""".split()
OLD_TEXT = """> test: (g=0): rw=randread, bs=4K-4K/4K-4K/4K-4K, ioengine=libaio, iodepth=64
> fio-2.1.11
> test: (groupid=0, jobs=1): err= 0: pid=1: Sat Jul  1 10:00:00 2017
>   read : io=40000KB, bw=4000.0KB/s, iops=1000, runt= 10000msec
>     clat (usec): min=100, max=3000, avg=990.00, stdev=10.00
>      lat (usec): min=101, max=3001, avg=991.00, stdev=10.00
>     clat percentiles (msec):
>      | 50.00th=[    1], 99.00th=[    2]
"""


def imported(lab, text):
    said = lab.iolab("import -", stdin=text).stderr
    return {row["direction"]: row for row in lab.json("show")}, said


@pytest.mark.parametrize("form", ["normal", "terse --terse-version=2", "terse",
                                  "terse --terse-version=4", "terse --terse-version=5"])
def test_text_and_terse_output_give_what_the_json_of_that_run_does(lab, form):
    both = lab.finish(lab.spawn(f"{JOB} --output-format=json,{form}".split())).stdout
    start = both.index("{\n")
    end = start + json.JSONDecoder().raw_decode(both[start:])[1]
    exact, _ = imported(lab, both[start:end])
    rounded, said = imported(lab, (both[:start] + both[end:]).replace("\n", "\r\n"))
    assert "rounds" in said
    assert rounded.keys() == exact.keys() - ({"sync"} if "terse" in form else set())
    for direction, row in rounded.items():
        for key in ("ops", "bytes", "duration_ns"):
            assert row[key] == pytest.approx(exact[direction][key], rel=0.02), key
        for key in ("lat_mean_ns", "lat_p50_ns", "lat_p99_ns", "lat_max_ns"):
            assert row[key] == pytest.approx(exact[direction][key], rel=0.01, abs=1000), key
    assert "terse" in form or rounded["read"]["params"]["bs"] == 8192


def test_fio_2_counts_in_kibibytes_and_microseconds(lab):
    old = {"fio version": "fio-2.17", "timestamp": 1500000000, "jobs": [{"jobname": "old", "read": {
        "io_bytes": 40000, "iops": 1000.0, "runtime": 10000, "lat": {"max": 3001, "mean": 991.0},
        "clat": {"max": 3000, "mean": 990.0, "percentile": {"99.000000": 2000}}}}]}
    for text in (json.dumps(old), OLD_TEXT):
        row = imported(lab, text)[0]["read"]
        assert (row["iops"], row["bytes_per_s"], row["lat_p99_ns"], row["lat_mean_ns"]) == \
            (1000, 4096000, 2e6, 990e3)


def test_a_pasted_line_is_enough_and_two_runs_are_two_rounds(lab):
    line = "  write: IOPS=16.7k, BW=65.2MiB/s (68.4MB/s)(652MiB/10000msec)"
    row = imported(lab, line)[0]["write"]
    assert (row["iops"], row["bytes"], row["lat_p99_ns"]) == (16700, 652 << 20, None)
    lab.iolab("import -", stdin=OLD_TEXT + OLD_TEXT.replace("10:00", "11:00"))
    assert [(row["round"], row["iops"]) for row in lab.json("show")] == [(1, 1000), (2, 1000)]


def test_terse_lines_that_could_be_threads_or_runs_are_refused(lab):
    line = lab.finish(lab.spawn("fio --name=a --ioengine=null --size=1m --minimal".split())).stdout
    assert "line 2" in lab.refusal("import -", stdin=line + line)
    assert "cut short" in lab.refusal("import -", stdin=line[:300])


def test_an_export_for_fios_tools_is_read_back_unchanged(lab):
    lab.iolab("run --local=2 --size=256k --vary bs=4k,8k --repeat=2 --name=a --rw=randrw --fsync=4 "
              "--name=b --rate_iops=5000 --name=c --ioengine=filestat --nrfiles=9")
    before = sorted(([row[key] for key in FIGURES] for row in lab.json("show")), key=str)
    for _ in range(2):
        lab.iolab("export --format fio -o out")
    files = sorted((lab.dir / "out").iterdir())
    job = json.loads(files[0].read_text())["jobs"][0]
    assert len(files) == 8 and job["trim"]["iops"] == 0
    assert sum(job["read"]["clat_ns"]["bins"].values()) == job["read"]["total_ios"]
    lab.finish(lab.spawn(["fio_jsonplus_clat2csv", files[0], "bins.csv"]))
    assert (lab.dir / "bins_job0.csv").stat().st_size > 100
    lab.iolab("import", *files)
    assert sorted(([row[key] for key in FIGURES] for row in lab.json("show")), key=str) == before
    assert len(set(lab.sql("SELECT sum(count), sum(low_ns * count) FROM histograms "
                           "JOIN trials USING "
                           "(trial_id) WHERE kind = 'latency' GROUP BY run_id"))) == 1
    files[0].write_text("mine")
    assert "did not write it" in lab.refusal("export 1 --format fio -o out")
