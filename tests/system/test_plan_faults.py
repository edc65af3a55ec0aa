"""All that is wrong with a plan's options is named at once."""


def places(said):
    return [line.split(": ")[1] for line in said.splitlines()]


def test_each_bad_line_of_a_file_is_named(lab):
    lab.write("more.fio", "zonesize=5m\n")
    lab.write("p.fio", "[global]\nzonemode=zbd\nsize=1m\nbs=banana\n[a]\niodpeth=4\n"
              "include more.fio\n[b]\nioengine=rbd\n")
    assert places(lab.refusal("run p.fio --rw=shred")) == \
        ["p.fio:2", "p.fio:4", "p.fio:6", "more.fio:1", "p.fio:9", "--rw"]
    assert not lab.db.exists()


def test_each_bad_flag_is_named(lab):
    said = lab.refusal("plan --name=a --size=1m --zonemode=zbd --bs=banana --iodpeth=4 "
                       "--vary zonesize=1,2")
    assert places(said) == ["--zonemode", "--bs", "--iodpeth", "--vary zonesize"]


def test_each_option_of_another_engine_is_named(lab):
    assert sorted(places(lab.refusal("plan --size=1m --fixedbufs --registerfiles"))) == \
        ["--fixedbufs", "--registerfiles"]


def test_a_fault_that_ends_the_reading_comes_after_the_others(lab):
    lab.write("p.fio", "[a]\nbs=banana\n[b\nbs=cherry\n")
    assert places(lab.refusal("plan p.fio")) == ["p.fio:2", "p.fio:3"]


def test_the_list_is_bounded(lab):
    lab.write("p.fio", "[a]\n" + "nonsense=1\n" * 10000)
    assert len(lab.refusal("plan p.fio").splitlines()) == 41
