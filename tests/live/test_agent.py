"""The agent's store, server, pushing and pod labels."""

import base64
import concurrent.futures
import contextlib
import os
import pathlib
import queue
import re
import signal
import socket
import ssl
import time

import pytest

import mocks
import pprof
import shapes
from agents import certificate, running_agent
from harness import StolenTime, bpfprof, build, copy, run, started, wait_until
from stacks import Stacks

FAST = "-F", 499, "--interval", "300ms"
UID, CONTAINER = "11111111-2222-3333-4444-555555555555", "ab" * 32


def stored(folder, *flags, process="shapes"):
    return Stacks.parse(bpfprof("report", "--format=folded", *flags, folder).stdout, process)


def stored_labels(folder, process="shapes"):
    return [
        sample.labels
        for path in sorted(folder.glob("*/*.pb.gz"))
        for sample in pprof.read(path.read_bytes()).samples
        if sample.labels["process"] == process
    ]


def test_store_has_no_gaps_and_sigterm_flushes(tmp_path):
    stolen = StolenTime()
    with running_agent(tmp_path, *FAST, "--label", "region=eu", BPFPROF_DIR="a/store") as agent:
        agent.run(build("shapes.c"), 1000, "recursion")
        agent.await_intervals(2)
        middle = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))
        time.sleep(1.4)
        agent.run(build("shapes.c"), 200, "split")
        assert agent.stop() == 0
    store = tmp_path / "a/store"
    assert 1.1 <= stored(store).total / 499 <= 1.3 + stolen.seconds()
    shapes.expect_exact(stored(store, "--until", middle), ["recursion"])
    shapes.expect_exact(stored(store, "--since", middle, "--label", "region=eu"), ["split"])
    assert stored(store, "--label", "region=us").total == 0
    assert stored_labels(store)[0]["executable"] == str(build("shapes.c"))
    paths = sorted(store.glob("*/*"))
    profiles = [pprof.read(path.read_bytes()) for path in paths]
    assert all(abs(a.start + a.duration - b.start) < 20e6 for a, b in zip(profiles, profiles[1:]))
    assert all(
        re.fullmatch(r"\d{8}T\d{6}\.\d{3}Z_\d+ms_cpu\d+ms\.pb\.gz", path.name) for path in paths
    )
    assert "burn" in run("/usr/bin/go", "tool", "pprof", "-top", *paths).stdout


def test_retention_sigkill_and_restart(tmp_path):
    (tmp_path / "store/2020-01-01").mkdir(parents=True)
    (tmp_path / "store/2020-01-01/20200101T000000.000Z_10000ms_cpu0ms.pb.gz").write_text("old")
    (tmp_path / "store/mine.pb.gz").write_text("not the agent's")
    with running_agent(tmp_path, *FAST, "--dir=store", "--retain-size=6K") as agent:
        assert (
            "another agent"
            in run(
                *agent.beside(*agent.process.args[9:11], f"--dir={tmp_path}/store"), check=False
            ).stderr
        )
        agent.run(
            build("shapes.c"), 400, "recursion", "callback", "syscalls", "threads", "vdso", "leaves"
        )
        agent.stop(signal.SIGKILL)
    kept = list(tmp_path.glob("store/*/*"))
    assert all(pprof.read(path.read_bytes()).duration for path in kept) and 0 < len(kept) < 8
    assert not (tmp_path / "store/2020-01-01").exists()
    with running_agent(tmp_path, *FAST, "--dir=store") as agent:
        agent.await_intervals(1)
    done = bpfprof("report", tmp_path / "store")
    assert "shape_" in done.stdout and re.fullmatch(r".*mine.pb.gz.*\(skipped\)\n", done.stderr)


def test_full_disk(tmp_path):
    with running_agent(
        tmp_path, *FAST, "--dir=disk", setup="mkdir disk; mount -t tmpfs -o size=1M none disk"
    ) as agent:
        disk = pathlib.Path(f"/proc/{agent.pid}/root{tmp_path}/disk")
        agent.await_intervals(1)
        with pytest.raises(OSError):
            (disk / "ballast").write_bytes(bytes(2 << 20))
        agent.await_intervals(3, "not_stored")
        assert agent.log.count("No space left") == 1 and agent.get("/healthz")[0] == 200
        (disk / "ballast").unlink()
        agent.await_intervals(2)
        assert all(pprof.read(path.read_bytes()).duration for path in disk.glob("*/*"))


def test_files_and_processes_are_let_go(tmp_path):
    with running_agent(tmp_path, *FAST, "--dir=store") as agent:
        for number in range(15):
            program = copy(build("shapes.c"), tmp_path, f"brief{number}")
            agent.run(program, 40, "leaves")
        run("sh", "-c", "rm brief*", cwd=tmp_path)

        def holds_any():
            with contextlib.suppress(FileNotFoundError):
                links = [
                    os.readlink(path) for path in pathlib.Path(f"/proc/{agent.pid}/fd").iterdir()
                ]
                return "brief" in str(links) + pathlib.Path(f"/proc/{agent.pid}/maps").read_text()

        wait_until(lambda: holds_any() is False and agent.metric("processes") < 10, "the release")
    assert stored(tmp_path / "store", process="brief7").having("shape_leaves").total > 5


def test_pull(tmp_path):
    with running_agent(tmp_path, "-F", 499, "--max-seconds=5") as agent:
        idle = pprof.read(agent.get("/debug/pprof/profile?seconds=0.2&label=process=none")[1])
        assert not idle.samples and idle.duration and not idle.functions
        with started(
            *agent.beside(build("shapes.c"), "9000", "split")
        ), concurrent.futures.ThreadPoolExecutor() as pool:
            answers = [
                pool.submit(agent.get, f"/debug/pprof/profile?seconds={n}&label=process%3Dshapes")
                for n in (1, 2)
            ]
            top = run(
                "/usr/bin/go",
                "tool",
                "pprof",
                "-top",
                agent.url + "/debug/pprof/profile?seconds=1",
                env=dict(os.environ, PPROF_TMPDIR=str(tmp_path), NO_PROXY="127.0.0.1"),
            )
            one, two = (pprof.read(answer.result()[1]) for answer in answers)
        assert re.search(r"%  burn\n", top.stdout)
        assert {s.labels["process"] for s in one.samples} == {"shapes"}
        assert two.duration == pytest.approx(2e9, rel=0.2)
        assert (
            sum(s.values[0] for s in two.samples)
            > 1.3 * sum(s.values[0] for s in one.samples)
            > 200
        )
        for path, status in (
            ("?seconds=6", 400),
            ("?seconds=x", 400),
            ("?label=bare", 400),
            ("/more", 404),
        ):
            assert agent.get("/debug/pprof/profile" + path)[0] == status
        assert agent.get("/metrics", Host="rebound.example")[0] == 403
        assert agent.get("/metrics", Padding="x" * 20000)[0] in (400, 413)
        assert (
            agent.metric('samples_total{stop="whole"}') > 500
            and agent.metric("resident_memory_bytes") > 1e6
        )


def test_a_sample_in_the_middle_of_an_exec_leaves_later_ones_their_label(tmp_path):
    program = build("shapes.c")
    with running_agent(tmp_path, "-F", 4999, "--dir=store") as agent:
        agent.run("sh", "-c", f"for i in $(seq 100); do {program} 3 leaves; done")
        assert agent.stop() == 0
    working = stored(tmp_path / "store").having("shape_leaves")
    labelled = stored(tmp_path / "store", f"--label=executable={program}").having("shape_leaves")
    assert labelled.total == working.total > 500


def test_connection_limit_and_a_client_that_leaves(tmp_path):
    with running_agent(tmp_path) as agent, contextlib.ExitStack() as sockets:
        address = "127.0.0.1", int(agent.url.split(":")[2])
        with socket.create_connection(address) as hasty:
            hasty.sendall(b"GET /debug/pprof/profile?seconds=0.3 HTTP/1.0\r\n\r\n")
        for _ in range(100):
            sockets.enter_context(socket.create_connection(address))
        time.sleep(0.8)
        held = run("ls", "-l", f"/proc/{agent.pid}/fd", check=False).stdout.count("socket:")
        assert 60 <= held <= 70
        sockets.close()
        assert agent.get("/healthz") == (200, b"ok\n") and agent.stop() == 0


def test_token_and_tls(tmp_path):
    crt, key = certificate(tmp_path)
    (tmp_path / "token").write_text("\ufeffs3cret\r\n")
    with running_agent(
        tmp_path, "--token-file=token", "--tls-cert", crt, "--tls-key", key
    ) as agent:
        agent.tls = ssl.create_default_context(cafile=crt)
        assert agent.get("/healthz")[0] == 200
        for header, status in (
            ("Bearer s3cret", 200),
            ("Basic " + base64.b64encode(b"me:s3cret").decode(), 200),
            ("Bearer s3cre", 401),
            ("", 401),
        ):
            assert agent.get("/metrics", Authorization=header)[0] == status


def pushed(server, service):
    return sum(
        sample.values[0]
        for labels, profile in server.received
        for sample in profile.samples
        if "burn" in sample.names and labels["service_name"] == service
    )


def test_push_survives_faults_and_loses_nothing(tmp_path):
    crt, key = certificate(tmp_path)
    (tmp_path / "basic").write_text("user:hunter2\n")
    with mocks.serving(
        mocks.Pyroscope, (crt, key), faults=["stall", "hang up", 429], received=[]
    ) as server:
        with running_agent(
            tmp_path,
            *FAST,
            "--dir=store",
            "--push",
            server.url,
            "--push-ca-file",
            crt,
            "--push-basic-file=basic",
            "--push-tenant=team",
            "--label=service_name=shop",
        ) as agent:
            agent.run(build("shapes.c"), 600, "split", "deep")
            wait_until(lambda: agent.metric('pushes_total{result="accepted"}') > 2, "the retries")
            assert agent.metric('pushes_total{result="retried"}') == 3
            assert agent.metric('pushes_total{result="refused"}') == 0
            agent.run(build("shapes.c"), 100, "split")
            assert agent.stop() == 0
    assert pushed(server, "shop") == stored(tmp_path / "store").having("burn").total > 500
    assert (
        server.headers["Authorization"] == "Basic dXNlcjpodW50ZXIy"
        and server.headers["X-Scope-OrgID"] == "team"
    )
    assert "hunter2" not in agent.log and "dXNl" not in agent.log


def test_push_has_a_series_for_each_service_and_drops_what_is_refused(tmp_path):
    (tmp_path / "token").write_text("abc")
    with mocks.serving(mocks.Pyroscope, faults=[401], received=[]) as server:
        with running_agent(
            tmp_path, *FAST, "--push", server.url + "/", "--push-token-file=token"
        ) as agent:
            agent.run(build("shapes.c"), 400, "leaves")
            for name in "alpha", "beta":
                agent.run(copy(build("shapes.c"), tmp_path, name), 300, "split")
            assert agent.metric('pushes_total{result="refused"}') == 1 and agent.stop() == 0
    unit = re.findall(r"/([^/]+)\.service", pathlib.Path("/proc/self/cgroup").read_text())[-1:]
    assert all(pushed(server, service) > 100 for service in unit or ["alpha", "beta"])
    assert server.headers["Authorization"] == "Bearer abc"


def test_push_trusts_no_wrong_certificate_and_bounds_its_queue(tmp_path):
    crt, key = certificate(tmp_path, address="127.0.0.2")
    with mocks.serving(mocks.Pyroscope, (crt, key), faults=[], received=[]) as server:
        with running_agent(
            tmp_path, *FAST, "--push", server.url, "--push-ca-file", crt, "--push-queue=2K"
        ) as agent:
            agent.run(build("shapes.c"), 800, "callback", "syscalls", "threads")
            assert agent.metric('pushes_total{result="dropped"}') > 0 and "TLS failed" in agent.log
    assert not server.received


@pytest.fixture
def in_pod():
    """The start of a command that runs in a cgroup named as a pod's container is."""
    mount = next(line.split()[1] for line in open("/proc/mounts") if line.split()[2] == "cgroup2")
    group = pathlib.Path(mount, f"bpfprof-test-{os.getpid()}", f"pod{UID}", CONTAINER)
    group.mkdir(parents=True)
    yield "sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "sh"
    for folder in group, group.parent, group.parent.parent:
        wait_until(lambda: run("rmdir", folder, check=False).returncode == 0, "the cgroup to empty")


def test_pods_through_token_rotation_410_and_deletion(tmp_path, in_pod):
    crt, key = certificate(tmp_path, "ca")
    (tmp_path / "token").write_text("first")
    pod = {
        "metadata": {
            "uid": UID,
            "name": "web-1",
            "namespace": "shop",
            "resourceVersion": "6",
            "labels": {"app.kubernetes.io/name": "web", "unasked": "x"},
        },
        "status": {
            "containerStatuses": [{"name": "app", "containerID": "containerd://" + CONTAINER}]
        },
    }
    with mocks.serving(
        mocks.Kubernetes, (crt, key), token="first", pods=[], lists=0, events=queue.Queue()
    ) as api:
        with running_agent(
            tmp_path,
            *FAST,
            "--dir=store",
            "--node=node-7",
            "--pod-labels=app.kubernetes.io/name",
            "--namespaces=sh*",
            BPFPROF_SERVICE_ACCOUNT_DIR=str(tmp_path),
            KUBERNETES_SERVICE_HOST="127.0.0.1",
            KUBERNETES_SERVICE_PORT=str(api.server_port),
        ) as agent:
            api.events.put(
                {"type": "ERROR", "object": {"kind": "Status", "metadata": {}, "code": 410}}
            )
            wait_until(api.events.empty, "the watch")
            api.token = "second"
            api.events.put(None)
            wait_until(lambda: agent.metric("kubernetes_errors_total"), "the refusal")
            (tmp_path / "token").write_text("second")
            wait_until(lambda: api.lists == 2, "a fresh list")
            for kind in "ADDED", "DELETED":
                api.events.put({"type": kind, "object": pod})
            wait_until(lambda: agent.metric("pods"), "the pod")
            agent.run(*in_pod, build("shapes.c"), 700, "split")
            agent.run(build("lives.c"), "name", "outsider")
            assert agent.stop() == 0
    labels = stored_labels(tmp_path / "store")[0]
    assert [
        labels.get(key)
        for key in ("namespace", "pod", "container", "node", "app_kubernetes_io_name", "unasked")
    ] == ["shop", "web-1", "app", "node-7", "web", None]
    assert not any(
        function.name == "named_work"
        for path in tmp_path.glob("store/*/*")
        for function in pprof.read(path.read_bytes()).functions
    )


def test_pod_names_without_the_api(tmp_path, in_pod):
    setup = (
        "mount -t tmpfs none /var/log; mkdir /var/log/containers;"
        f"touch /var/log/containers/db-0_data_my-sql-{CONTAINER}.log"
    )
    with running_agent(tmp_path, *FAST, "--dir=store", "--wall", setup=setup) as agent:
        agent.run(*in_pod, build("waits.c"), "sleeps", 20)
        assert agent.stop() == 0
    naps = stored(
        tmp_path / "store",
        "--label=namespace=data",
        "--label=pod=db-0",
        "--label=container=my-sql",
        process="waits",
    )
    assert naps.having("long_nap").total == pytest.approx(600000, rel=0.2)
