"""The chart on a real single-node Kubernetes."""

import json
import re
import shutil

import pytest

import shapes
from harness import BPFPROF, ROOT, build, copy, run, wait_until
from stacks import Stacks

CLUSTER = ROOT / "tests/cluster/cluster.sh"
CHART = ROOT / "deploy/chart"


def cluster(*words, **options):
    return run(CLUSTER, *words, timeout=900, **options)


def start_pod(namespace, name, shape):
    cluster("kubectl", "create", "namespace", namespace)
    wait_until(
        lambda: not cluster(
            "kubectl", "-n", namespace, "get", "sa/default", check=False
        ).returncode,
        "its account",
    )
    cluster(
        "kubectl",
        "apply",
        "-f",
        "-",
        input=json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": name, "namespace": namespace, "labels": {"app": shape}},
                "spec": {
                    "terminationGracePeriodSeconds": 0,
                    "securityContext": {"runAsUser": 1000},
                    "containers": [
                        {
                            "name": "worker",
                            "image": "localhost/shapes:test",
                            "imagePullPolicy": "Never",
                            "resources": {"limits": {"cpu": "400m"}},
                            "command": ["/shapes", "900000", shape],
                        }
                    ],
                },
            }
        ),
    )
    cluster(
        "kubectl", "-n", namespace, "wait", "--for=condition=Ready", f"pod/{name}", "--timeout=120s"
    )


def stored(*labels):
    report = cluster(
        "in",
        BPFPROF,
        "report",
        "--format=folded",
        *(f"--label={each}" for each in labels),
        "/var/lib/bpfprof",
        check=False,
    )
    return Stacks.parse(report.stdout, "shapes")


def expect_pod(namespace, name, shape):
    labels = (
        f"namespace={namespace}",
        f"pod={name}",
        "container=worker",
        "node=node1",
        f"app={shape}",
    )
    wait_until(lambda: stored(*labels).total > 100, f"samples of {name}", 90)
    shapes.expect_exact(stored(*labels), [shape])


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    cluster("fetch")
    context = tmp_path_factory.mktemp("image")
    copy(build("shapes.c"), context)
    for library in "/lib64/ld-linux-x86-64.so.2", "/lib/x86_64-linux-gnu/libc.so.6":
        shutil.copy(library, context)
    (context / "Containerfile").write_text(
        "FROM scratch\nCOPY shapes /\nCOPY ld-linux* /lib64/\nCOPY libc.so.6 /lib/\n"
    )
    version = run(BPFPROF, "--version").stdout.split()[1]
    images = [
        cluster("build", folder, name).stdout.strip()
        for folder, name in (
            (context, "localhost/shapes:test"),
            (ROOT / "build/image", f"localhost/bpfprof:{version}"),
        )
    ]
    try:
        cluster("up")
        for image in images:
            cluster("load", image)
        start_pod("shop", "early", "recursion")
        cluster(
            "helm",
            "install",
            "bpfprof",
            CHART,
            "--namespace=kube-system",
            "--wait",
            "--timeout=120s",
            "--set=image.pullPolicy=Never,frequency=99,interval=2s",
        )
        yield
    finally:
        cluster("down")


def test_pod_that_ran_before_the_agent():
    expect_pod("shop", "early", "recursion")


def test_pod_that_starts_later_and_is_deleted():
    start_pod("batch", "late", "callback")
    expect_pod("batch", "late", "callback")
    cluster("kubectl", "-n", "batch", "delete", "pod/late")
    expect_pod("batch", "late", "callback")
    assert stored("namespace=shop").having("shape_callback").total == 0
    assert (
        stored().having("shape_callback").total == stored("pod=late").having("shape_callback").total
    )


def test_agent_is_unprivileged_and_healthy():
    (pod,) = json.loads(cluster("kubectl", "-n", "kube-system", "get", "pods", "-ojson").stdout)[
        "items"
    ]
    security = pod["spec"]["containers"][0]["securityContext"]
    assert not security["privileged"] and security["readOnlyRootFilesystem"]
    assert len(security["capabilities"]["add"]) == 6
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    metrics = cluster(
        "kubectl",
        "get",
        "--raw",
        f"/api/v1/namespaces/kube-system/pods/{pod['metadata']['name']}:7171/proxy/metrics",
    ).stdout
    assert re.search(r"^bpfprof_kubernetes_up 1$", metrics, re.M)


def test_plain_manifest_is_the_chart_s():
    rendered = cluster("helm", "template", "bpfprof", CHART, "--namespace=kube-system").stdout
    assert rendered.split() == (ROOT / "deploy/bpfprof.yaml").read_text().split()
    cluster("kubectl", "apply", "--dry-run=server", "-f", ROOT / "deploy/bpfprof.yaml")
