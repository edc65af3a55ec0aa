"""Launching through real schedulers. Some listen on every address, so each has its own network."""
import json
import os
import re
import shlex
import shutil
import signal

import pytest

from chaos import Network
from rig import (BUILD, HOST, SOURCE, TINY, descendants, is_alive, needs_root, read_proc,
                 read_until, wait_for)

pytestmark = needs_root
KUBERNETES, MANIFEST = BUILD / "kubernetes/bin", SOURCE / "packaging/kubernetes/agents.yaml"
PLAN = "--name=r --size=64k --count 3 --listen 127.0.0.1:0 --dir ."
SLOW = f"{PLAN} --time_based --runtime=60 --rate_iops=10"


@pytest.fixture(autouse=True)
def network(lab):
    """All that the lab starts is in it, and is an ordinary user's."""
    made = Network(lab)
    made.do("ip link set lo up")
    made.do("ip address add 127.0.0.2/8 dev lo")  # or getaddrinfo gives Slurm nothing to bind
    lab.become_ordinary_user()
    lab.user = [*made.prefix, *lab.user]
    lab.env["HOME"] = str(lab.root)
    return made


def serve(lab, network, command, host=HOST):
    """Starts a daemon under a host name, with its output in a file."""
    usual, inside = lab.user, len(network.prefix)
    lab.user = [*network.prefix, "unshare", "--uts", "sh", "-c", 'hostname $0; exec "$@"', host,
                *usual[inside:]]
    with open(lab.root / "daemons.log", "a") as log:
        process = lab.spawn(shlex.split(command), stdout=log, stderr=log)
    lab.user = usual
    return process


def output(lab, command, code=0):
    return lab.finish(lab.spawn(shlex.split(command)), code).stdout


@pytest.fixture
def slurm(lab, network):
    """Three nodes, n1 to n3."""
    root = lab.root
    root.chmod(0o755)
    (root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (root / "slurm.conf").write_text("\n".join([
        "ClusterName=lab", f"SlurmctldHost={HOST.split('.')[0]}(127.0.0.1)", "SlurmUser=nobody",
        "SlurmdUser=nobody", f"AuthInfo=socket={root}/munge", "ProctrackType=proctrack/linuxproc",
        "TaskPlugin=task/none", f"StateSaveLocation={root}/saved", f"SlurmdSpoolDir={root}/%n",
        f"SlurmctldPidFile={root}/ctld.pid", f"SlurmdPidFile={root}/%n.pid",
        *(f"NodeName=n{i} NodeAddr=127.0.0.1 Port={17000 + i} CPUs=1" for i in (1, 2, 3)),
        "PartitionName=p Nodes=ALL Default=YES", ""]))
    lab.env["SLURM_CONF"] = str(root / "slurm.conf")
    output(lab, f"mungekey -c -k {root}/munge.key")
    serve(lab, network, f"munged -F -f -S {root}/munge --key-file={root}/munge.key "
          f"--pid-file={root}/munge.pid --seed-file={root}/munge.seed")
    wait_for((root / "munge").exists)
    serve(lab, network, "slurmctld -D")
    for node in ("n1", "n2", "n3"):
        serve(lab, network, f"slurmd -D -N {node}", node)
    wait_for(lambda: output(lab, "sinfo -h -o '%D %t'", None).strip() == "3 idle", 90)


def agents(lab):
    """Of this lab, wherever their launchers have put them."""
    return [pid for pid in map(int, filter(str.isdigit, os.listdir("/proc")))
            if read_proc(pid, "cmdline").startswith(f"{lab.root}/iolab-agent") and is_alive(pid)]


def machines(lab):
    return sorted(lab.column("SELECT DISTINCT machine FROM trials"))


def test_slurm_starts_an_agent_on_each_node_and_gets_its_nodes_back(lab, slurm):
    lab.iolab(f"run {PLAN} --launch 'srun -N3'")
    lab.check_whole(3)
    assert machines(lab) == ["n1", "n2", "n3"] and not agents(lab) and not list(lab.dir.iterdir())

    said = lab.iolab(f"run {PLAN} --launch 'srun -N3 -p absent'", code=3).stderr
    assert "launcher failed" in said and "invalid partition" in said.lower()
    assert "2 of 3" in lab.iolab(f"run {PLAN} --launch 'srun -N2'", code=3).stderr

    run = lab.start(f"run {SLOW} --launch 'srun -N3'")
    wait_for(lambda: len(list(lab.dir.glob("*/r.0.0"))) == 3, 90)
    run.kill()
    wait_for(lambda: not agents(lab) and not output(lab, "squeue -h"), 90)
    assert not list(lab.dir.iterdir())


@pytest.mark.parametrize("launcher", [
    "mpirun -np 3 --oversubscribe --bind-to none --mca plm isolated --mca oob_tcp_if_include lo",
    "pdsh -S -R exec -w a,b,c env -u IOLAB_TOKEN"], ids=["mpirun", "pdsh"])
def test_every_rank_stays_for_the_run_and_none_for_longer(lab, launcher):
    lab.iolab(f"run {PLAN} --repeat=3 --launch", launcher)
    lab.check_whole(9)
    assert not agents(lab)
    run = lab.start(f"run {SLOW} --launch", launcher)
    wait_for(lambda: len(list(lab.dir.glob("*/r.0.0"))) == 3)
    started = descendants(run.pid)
    run.send_signal(signal.SIGKILL)
    wait_for(lambda: not agents(lab) and not any(map(is_alive, started)))
    assert not list(lab.dir.iterdir())


@pytest.fixture
def kubectl(lab, network):
    """A real API server, which holds pods to the restricted standard. It has no nodes."""
    root = lab.root
    lab.user = network.prefix
    (root / "tokens").write_text("word,tester,1,system:masters\n")
    output(lab, f"openssl genrsa -out {root}/accounts.key 2048")
    serve(lab, network, f"{KUBERNETES}/etcd --data-dir {root}/etcd --unsafe-no-fsync")
    serve(lab, network, f"{KUBERNETES}/kube-apiserver --etcd-servers=http://127.0.0.1:2379 "
          "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none "
          f"--cert-dir={root}/certificates --token-auth-file={root}/tokens "
          f"--service-account-key-file={root}/accounts.key --service-account-issuer=https://lab "
          f"--service-account-signing-key-file={root}/accounts.key "
          "--shutdown-watch-termination-grace-period=1s")
    command = (f"{KUBERNETES}/kubectl --server=https://127.0.0.1:6443 --insecure-skip-tls-verify "
               "--token=word --warnings-as-errors")
    wait_for(lambda: output(lab, f"{command} get namespace default", None), 120)
    output(lab, f"{command} label namespace default pod-security.kubernetes.io/warn=restricted")
    return command


@pytest.mark.patience(300)
@pytest.mark.skipif(not KUBERNETES.exists(), reason="`make lab-programs` needs micromamba for it")
def test_the_manifest_is_accepted_and_its_command_joins_a_run_from_the_images_files(lab, kubectl):
    """No pod is run. The agent is, with the pod's arguments, in a root that has only the image."""
    job = json.loads(output(lab, f"{kubectl} apply --dry-run=server --validate=strict -o json "
                                 f"-f {MANIFEST}"))
    [container] = job["spec"]["template"]["spec"]["containers"]
    recipe, image = (MANIFEST.parent / "Containerfile").read_text(), lab.root / "image"
    for folder in ["/proc", *(mount["mountPath"] for mount in container["volumeMounts"])]:
        (image / folder[1:]).mkdir(parents=True)
        shutil.chown(image / folder[1:], 65534)
    for name in re.search("^COPY (.*) /$", recipe, re.M)[1].split():
        shutil.copy(BUILD / "amd64" / name, image)

    run = lab.start(f"run {TINY} --count 1 --listen 127.0.0.1:7466")
    token = re.search(r"--token-file=(\S+)", read_until(run, "iolab-agent"))[1]
    shutil.copyfile(token, image / "secret/token")
    secret = {"CONTROLLER": "127.0.0.1:7466", "KEY": lab.iolab("key").stdout.strip()}
    assert [variable["name"] for variable in container["env"]] == list(secret)
    agent = lab.spawn(["unshare", "--fork", "--kill-child", "--pid", "--mount-proc",
                       f"--root={image}", "--setuid=65534",
                       *json.loads(re.search("^ENTRYPOINT (.*)", recipe, re.M)[1]),
                       *(re.sub(r"\$\((\w+)\)", lambda name: secret[name[1]], word)
                         for word in container["args"])])
    lab.finish(run)
    lab.finish(agent)
    lab.check_whole(1)
