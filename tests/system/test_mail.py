"""A report as plain text, and the command in it."""
import pytest

PLAN = """# A comment with ${SECRET}.
[global]
description=Does it matter?
ioengine=null
size=${AMOUNT}
[first]
bs={4k,8k}
[second]
stonewall
"""


def cases(lab, *flags):
    return sorted((row["job"], row["variant"], row["case_key"], row["round"])
                  for row in lab.json("show", *flags))


def test_its_command_repeats_the_real_experiment_in_another_home(lab):
    lab.write("plan.fio", PLAN)
    lab.iolab("run plan.fio --section=first --repeat=2 --vary rw=read,write --offset=8k "
              f"--description='It is long, {'é' * 90}' --label commit=abc123 --destroy-data",
              env={"AMOUNT": "64k", "SECRET": "hunter2"})
    lab.iolab("resume 1 --more 1 --destroy-data")
    (lab.dir / "plan.fio").unlink()
    lab.iolab("report -o mail.txt")
    mail = (lab.dir / "mail.txt").read_text()
    assert max(map(len, mail.splitlines())) <= 72 and len(mail.splitlines()) < 70
    assert "abc123" in mail and "hunter2" not in mail and "destroy-data" not in mail
    lab.finish(lab.spawn(["sh", "-c", mail[mail.index("\nenv "):mail.index("\n-- \n")]], env={
        "PATH": f"{lab.programs}:{lab.env['PATH']}", "IOLAB_HOME": str(lab.root / "reader")}))
    assert cases(lab, f"--db={lab.root}/reader/results.db") == cases(lab)


def test_it_replaces_only_an_earlier_mail(lab):
    lab.iolab("run --name=n --ioengine=null --size=64k")
    notes = lab.write("notes.txt", "Subject: mine\n")
    assert "not an earlier report" in lab.refusal("report -o notes.txt")
    assert notes.read_text() == "Subject: mine\n"
    for _ in range(2):
        lab.iolab("report -o mail.txt")


def test_it_says_that_named_targets_need_directories(lab):
    (lab.dir / "b").mkdir()
    lab.iolab("run --name=r --size=64k --dir one=. --dir two=b --vary target=one,two --repeat=2")
    lab.iolab("report -o mail.txt")
    assert "--dir one=PATH --dir two=PATH" in " ".join((lab.dir / "mail.txt").read_text().split())


@pytest.mark.parametrize("engines, words", [("filecreate", "creates files"),
                                            ("filedelete", "deletes files"),
                                            ("{filecreate,filestat}", "works on whole files")])
def test_a_job_on_whole_files_is_not_said_to_read(lab, engines, words):
    lab.iolab(f"run --name=c --ioengine={engines} --filesize=4k --nrfiles=3 --repeat=1")
    lab.iolab("report -o mail.txt")
    assert f"The job c {words}" in (lab.dir / "mail.txt").read_text()
