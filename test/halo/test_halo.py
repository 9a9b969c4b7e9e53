"""The halo example under Open MPI, on the adapter that CP_ADAPTER names. HALO is the program."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest

ON_HOST = os.environ["CP_ADAPTER"] == "host"
RANKS = 4 if ON_HOST else 2
WIDTH, HEIGHT, STEPS = 300, 37, 60
SHAPE = ["--width", str(WIDTH), "--height", str(HEIGHT)]
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "CP_HOST_DEVICES": "2",
    "CP_LAYERS": "validate",
}


def start(ranks, *options, before=":"):
    """`before` is a line of shell that each rank runs first, with its number in $rank."""
    script = f'rank=$OMPI_COMM_WORLD_RANK; {before}; exec "$@"'
    command = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), "sh", "-c", script, "sh"]
    command += [os.environ["HALO"], *SHAPE, *options]
    return subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process):
    try:
        return process.communicate(timeout=300)[0]
    finally:
        process.terminate()


def expected_checksum():
    index = np.arange((HEIGHT + 2) * WIDTH, dtype=np.uint64)
    plate = (1 + index * 7919 % 1009).astype(np.float32).reshape(-1, WIDTH)
    for _ in range(STEPS):
        plate[1:-1, 1:-1] = 0.25 * (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1])
    bits = plate[1:-1].view(np.uint32).ravel().astype(np.uint64)
    return f"checksum {int((bits * (2 * index[: bits.size] + 1)).sum()):016x}"


@pytest.mark.parametrize(
    ("ranks", "group", "ways"),
    [
        (1, 16, set()),
        (RANKS, 16, {"the heap"}),
        (4, 2, {"the heap", "MPI"}),
        (3, 1, {"MPI"}),
    ],
)
def test_any_number_of_ranks_gives_the_single_rank_result(ranks, group, ways):
    process = start(ranks, "--steps", str(STEPS), "--group", str(group))
    output = finish(process)
    assert process.returncode == 0, output
    assert expected_checksum() in output
    assert set(re.findall("through (the heap|MPI)", output)) == ways
    assert "libcp validation" not in output
    if ON_HOST:
        assert all(f"rank {rank}: host:{rank % 2}" in output for rank in range(ranks))


@pytest.mark.parametrize("failing", [0, RANKS - 1])
def test_a_failure_in_any_rank_fails_the_run(failing):
    process = start(RANKS, before=f"[ $rank != {failing} ] || CP_ADAPTER=absent")
    output = finish(process)
    assert process.returncode != 0
    assert re.search(f"rank {failing}: .*absent", output), output
    assert "checksum" not in output


@pytest.mark.parametrize(
    ("death", "group"), [(signal.SIGKILL, 16), (signal.SIGSTOP, 16), (signal.SIGSTOP, 1)]
)
def test_a_dead_peer_gives_an_error(death, group, tmp_path):
    """mpirun notices a rank that is killed. One that is stopped is left to the example's own timeouts."""
    options = ["--steps", "2000000000", "--timeout", "5", "--group", str(group)]
    process = start(2, *options, before=f'echo $$ >"{tmp_path}/$rank"')
    started = 0
    while started < 2 and (line := process.stdout.readline()):
        started += " through " in line
    assert started == 2
    os.kill(int((tmp_path / "1").read_text()), death)
    output = finish(process)
    assert process.returncode != 0
    assert death == signal.SIGKILL or "rank 0: rank 1 did not answer in time" in output, output
