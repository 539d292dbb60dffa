"""Runs the agent in a PID namespace of its own, with the workloads that it is to see."""

import contextlib
import os
import pathlib
import re
import signal
import subprocess
import urllib.error
import urllib.request

from harness import BPFPROF, OWN_PIDS, run, started, wait_until


class Agent:
    def __init__(self, process, log):
        self.process, self.log_path, self.tls = process, log, None
        self.url = wait_until(
            lambda: re.search(r"listening on (\S+)", self.log) or process.poll(), "the agent"
        )
        assert not isinstance(self.url, int), self.log
        self.url = self.url[1]
        self.pid = int(pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())

    @property
    def log(self):
        return self.log_path.read_text()

    def get(self, path, **headers):
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.tls)
        )
        try:
            with opener.open(
                urllib.request.Request(self.url + path, headers=headers), timeout=60
            ) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def metric(self, name):
        return float(
            re.search(
                rf"^bpfprof_{re.escape(name)} (\S+)$", self.get("/metrics")[1].decode(), re.M
            )[1]
        )

    def beside(self, *command):
        return ["nsenter", "--target", str(self.pid), "--pid", "--mount", *command]

    def run(self, *command):
        return run(*self.beside(*command))

    def await_intervals(self, count, result="done"):
        name = f'intervals_total{{result="{result}"}}'
        goal = self.metric(name) + count
        wait_until(lambda: self.metric(name) >= goal, "intervals")

    def stop(self, number=signal.SIGTERM):
        os.kill(self.pid, number)
        return self.process.wait(30)


@contextlib.contextmanager
def running_agent(folder, *flags, setup=":", **environment):
    log = folder / "agent.log"
    with log.open("w") as stream, started(
        *OWN_PIDS,
        "sh",
        "-c",
        setup + '; exec "$@"',
        "sh",
        BPFPROF,
        "agent",
        "--listen=127.0.0.1:0",
        *flags,
        stderr=stream,
        stdin=subprocess.DEVNULL,
        cwd=folder,
        env={
            **{k: v for k, v in os.environ.items() if not k.startswith("KUBERNETES_")},
            **environment,
        },
    ) as process:
        yield Agent(process, log)


def certificate(folder, name="server", address="127.0.0.1"):
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        f"subjectAltName=IP:{address}",
        "-keyout",
        f"{name}.key",
        "-out",
        f"{name}.crt",
        cwd=folder,
    )
    return folder / f"{name}.crt", folder / f"{name}.key"
