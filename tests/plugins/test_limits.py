"""Input past a limit is refused by a process that has far too little memory to take it in."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("resource")

CAPPED = """
import contextlib, io, json, resource, sys
from autotelic.cli import main

resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
for words in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as message:
        try:
            main(words)
        except SystemExit as stop:
            print(json.dumps([stop.code, message.getvalue()]))
"""


def hollow(name):
    with Path(name).open("wb") as file:
        file.truncate(4_000_000_000)
    return name


def packed(name):
    """A small archive whose arrays claim 8 GB each."""
    with zipfile.ZipFile(name, "w") as archive:
        for key in ("demonstration", "time", "joints", "outcome"):
            with archive.open(f"{key}.npy", "w") as member:
                np.lib.format.write_array_header_1_0(
                    member, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
                )
    return name


def test_each_limit_is_refused_under_a_cap_on_memory(write, monkeypatch):
    def scenario(name, text):
        return ["check", str(write(name, f'extends = "arm-random"\n{text}'))]

    def setting(name, *pairs):
        return ["check", name, *(word for pair in pairs for word in ("--set", pair))]

    for number in range(60):
        write(f"link{number}.toml", f'extends = "link{number + 1}.toml"')
    motors = '<motor joint="j" ctrlrange="-1 1"/>' * 200
    world = '<worldbody><body name="b"><joint name="j"/><geom size="1"/></body></worldbody>'
    write("m.xml", f"<mujoco>{world}<actuator>{motors}</actuator></mujoco>")
    model = ["body.use=mujoco", "body.model=m.xml", "body.outcome=b"]
    many = f"{list(range(1, 1001))}"
    cases = [
        (["check", hollow("large.toml")], "1,000,000 bytes"),
        (scenario("tables.toml", "".join(f"[t{n}]\n" for n in range(501))), "500 tables"),
        (scenario("lists.toml", "body.joints = " + "[" * 400_000), "too deeply"),
        (scenario("keys.toml", "body" + ".a" * 400_000 + " = 1"), "too deeply"),
        (scenario("quoted.toml", "body" + " . 'a'" * 100_000 + " = 1"), "too deeply"),
        (["compare", str(write("study.toml", "seeds = 0\nset" + ".a" * 2000 + " = 1"))], "too deeply"),
        (["check", "link0.toml"], "more than 50"),
        (setting("arm-random", f"evaluation.test_goals={hollow('large.csv')}"), "limit"),
        (setting("arm-random", "evaluation.test_goals=" + str(write("g.csv", "0,0\n" * 4_000_000))), "100,000 rows"),
        (setting("arm-random", "evaluation.test_goals=" + str(write("wide.csv", "10," * 16_000_000))), "limit"),
        (setting("fishing-sgim-d", f"teacher.demonstrations={hollow('large.npz')}"), "large.npz"),
        (setting("fishing-sgim-d", f"teacher.demonstrations={packed('packed.npz')}"), "packed.npz"),
        (setting("arm-random", "body.joints=1000000000"), "10,000"),
        (setting("arm-random", *model, "body.knots=100"), "10,000"),
        (setting("arm-random", *model, "body.duration=600"), "200,000"),
        (setting("arm-random", "run.budget=1e12"), "100,000,000"),
        (["compare", "arm-random", "--seeds", "0-999999999999"], "100,000 runs"),
        (["compare", "arm-random", *(f"--vary={key}={many}" for key in ("run.budget", "body.joints"))], "1,000 cond"),
    ]
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    command = [sys.executable, "-c", CAPPED, json.dumps([words for words, _ in cases])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, (cases[len(result.stdout.splitlines())], result.stderr[-500:])
    for (words, cause), line in zip(cases, result.stdout.splitlines(), strict=True):
        status, message = json.loads(line)
        assert (status, cause in message, len(message) < 500) == (2, True, True), (words, message[:500])
