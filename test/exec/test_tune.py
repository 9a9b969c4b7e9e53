"""cpctl tune -- program. On the stand-in's made-up clock, streaming a load takes 0.8 of the time."""

import re
import signal
from pathlib import Path

import pytest
from conftest import Folder

TUNE = "cpctl tune --choice load.stream -o p"
FASTER = {"CUDA_STAND_IN_FASTER": "ld.global.cs"}


def lines_of(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.startswith("sm_90")]


@pytest.mark.parametrize(
    "way",
    [
        "",
        "stream=per_thread handle=function",
        "launch=ex",
        "launch=cooperative",
        "launch=capture",
        "end=_exit",
    ],
)
def test_it_finds_the_gain_and_the_results_stay_right(folder: Folder, way: str) -> None:
    program = f"./app k.fatbin blocks=2,4 steps=40 {way}"
    result = folder.run(f"{TUNE} -- sh -c '{program} | tee -a results'", 0, "", **FASTER)
    assert result.stderr.startswith("cpctl: this runs sh several times")
    assert result.stdout.count("right") == 1
    assert re.search(r" 99\.6% +0\.240 +80  step", result.stdout)
    assert "Policies can reach 100.0%" in result.stdout
    assert ": 1.249x (1.249x to 1.249x)" in result.stdout  # 241 us, of which 240 shrink to 192.
    assert "among its real neighbours" in result.stdout
    runs = folder.read("results").splitlines()
    assert set(runs) == {"right, with PTX for 90"}
    assert f"ran {len(runs)} times" in result.stdout
    (line,) = lines_of(folder.read("p"))
    assert re.fullmatch(r"sm_90 step:[01]=load.stream for 2..4 blocks", line)
    assert "# Tuned on sm_90. " in folder.read("p")

    folder.steps()
    folder.run("cpctl exec --policy-file p -- ./app k.fatbin blocks=4,8 steps=1")
    assert folder.steps() == {(4, True): 1, (8, False): 1}
    assert not list((folder.path / "tmp").iterdir())


def test_kernels_of_different_phases_are_proved_together(folder: Folder) -> None:
    result = folder.run(f"{TUNE} -- ./app k.fatbin blocks=8 steps=24 others=480", 0, "", **FASTER)
    assert ": 1.250x (1.250x to 1.250x)" in result.stdout
    assert sorted(line.split(":")[0] for line in lines_of(folder.read("p"))) == ["sm_90 other", "sm_90 step"]


def test_only_the_proved_code_is_assembled_on_one_core(folder: Folder) -> None:
    variables = folder.wrap_ptxas(f'echo "$*" >>{folder.path}/calls') | FASTER
    result = folder.run(f"{TUNE} -- ./app k.fatbin blocks=8 steps=24 others=480", 0, "", **variables)
    assert "dropping idle lines" in result.stderr
    on_all_cores = ["split-compile" in call for call in folder.read("calls").splitlines() if "sm_90" in call]
    # One build is timed before the search. The last two are for the proof and for the cache.
    assert on_all_cores[-3:] == [True, False, False]
    assert all(on_all_cores[on_all_cores.index(True) : -2])


def test_launches_of_one_size_may_differ_in_time(folder: Folder) -> None:
    result = folder.run(f"{TUNE} -- ./app k.fatbin steps=0 others=200 rows=97", 0, "", **FASTER)
    assert ": 1.250x (1.250x to 1.250x)" in result.stdout


@pytest.mark.parametrize(
    ("script", "gain"),
    [
        ("$A rows=13; $A rows=97", 1.25),
        ("$A rows=13 & $A rows=97; wait", 1.25),
        ("$A steps=1 others=0; $A rows=97", 1.25),
        ("$A; $A; CUDA_STAND_IN_FASTER=? $A rows=97", 1),
        ("CUDA_STAND_IN_FASTER=? $A; CUDA_STAND_IN_FASTER=? $A; $A rows=97", 1.238),
    ],
)
def test_processes_count_by_their_time(folder: Folder, script: str, gain: float) -> None:
    program = "./app k.fatbin steps=0 others=100"
    result = folder.run(f"{TUNE} --min-gain 3 -- sh -c '{script}'", 0, "", A=program, **FASTER)
    verdict = re.search(r"stream: ([\d.]+)x", result.stdout)
    assert (float(verdict[1]) if verdict else 1) == pytest.approx(gain, abs=0.01)


def test_a_gain_on_short_launches_is_not_claimed_for_the_long_ones(folder: Folder) -> None:
    script = "CUDA_STAND_IN_FASTER=? $A blocks=2000 steps=4; $A blocks=1 steps=400"
    program = "./app k.fatbin others=0"
    result = folder.run(f"{TUNE} --min-gain 0.5 -- sh -c '{script}'", 0, "", A=program, **FASTER)
    verdict = re.search(r"stream: ([\d.]+)x", result.stdout)
    assert 1 <= (float(verdict[1]) if verdict else 1) <= 1.011  # 8,400 us, of which 400 shrink to 320.


def tune_where_only_step_gains(folder: Folder, blocks: int, rows: int, option: str = ""):
    """A launch of `step` takes a microsecond for each block, and one of `other` about half of `rows`."""
    script = f"$A blocks={blocks} steps=60 others=0; CUDA_STAND_IN_FASTER=? $A steps=0 others=140 rows={rows}"
    return folder.run(f"{TUNE} {option} -- sh -c '{script}'", 0, "", A="./app k.fatbin", **FASTER)


@pytest.mark.parametrize(
    ("option", "blocks", "rows", "least", "gain", "kept"),
    [
        ("", 11, 97, "2.13%", "1.018x", 0),
        ("--min-gain 1", 11, 97, "1.00%", "1.018x", 1),
        ("", 20, 97, "2.13%", "1.031x", 1),
        ("", 1, 1, "7.00%", "1.064x", 0),
    ],
    ids=["too small to be sure", "asked for", "long launches", "short launches"],
)
def test_the_gain_must_be_sure_and_pay_for_exec(
    folder: Folder, option: str, blocks: int, rows: int, least: str, gain: str, kept: int
) -> None:
    text = tune_where_only_step_gains(folder, blocks, rows, option).stdout
    assert f"all kernels together {least} faster" in text
    assert f"stream{':' if kept else ' gave'} {gain}" in text
    assert len(lines_of(folder.read("p"))) == kept


def test_a_gain_far_below_the_least_is_not_proved(folder: Folder) -> None:
    result = tune_where_only_step_gains(folder, blocks=8, rows=97)  # It would be 1.013x.
    assert "Searching other, step," in result.stdout
    assert "no policy that was tried gains enough" in result.stdout
    assert "proving" not in result.stderr


def test_a_kernel_too_small_for_the_least_gain_is_left_out(folder: Folder) -> None:
    program = "./app k.fatbin blocks=8 steps=100 others=50"
    text = folder.run(f"{TUNE} --min-gain 5 -- {program}", 0, "", **FASTER).stdout
    assert "kernels with under 10.0% of the time are not searched" in text
    assert "Searching step, for" in text
    assert "Not searched" not in text


def test_it_says_when_the_run_is_too_short_to_pay_for_the_start(folder: Folder) -> None:
    short = folder.run(f"{TUNE} -- ./app k.fatbin blocks=10 steps=40 others=0", 0, "", **FASTER).stdout
    assert "That saves 0.08 ms of this run" in short
    long = folder.run(f"{TUNE} -- ./app k.fatbin blocks=500 steps=120 others=0", 0, "", **FASTER).stdout
    assert ": 1.250x" in long
    assert "That saves" not in long


def test_a_single_long_launch_is_proved_too(folder: Folder) -> None:
    result = folder.run(f"{TUNE} -- ./app k.fatbin steps=1 others=0 blocks=200{',2' * 200}", 0, "", **FASTER)
    assert ": 1.250x (1.250x to 1.250x)" in result.stdout
    assert int(re.search(r"ran (\d+) times", result.stdout)[1]) <= 12 + 3 * result.stderr.count("proving")


def test_a_loss_on_a_single_long_launch_counts(folder: Folder) -> None:
    plain_loads = re.search(rb"ld\.global.*\n.*\n.*", (folder.path / "k.fatbin").read_bytes())[0].decode()
    script = 'CUDA_STAND_IN_FASTER="$PLAIN" $A blocks=380 steps=1; $A blocks=2 steps=200'
    variables = {"A": "./app k.fatbin others=0", "PLAIN": plain_loads} | FASTER
    result = folder.run(f"{TUNE} -- sh -c '{script}'", 0, "", **variables)
    assert "The default stays" in result.stdout
    assert "gave 1.006x" in result.stdout  # 304 us grow to 380, and 400 shrink to 320.


def test_the_gpu_waits_for_the_host_before_each_timed_launch(folder: Folder) -> None:
    folder.run(f"{TUNE} -- ./app k.cubin load=module", 0, "", **FASTER)
    kernels = [line.split()[0] for line in folder.read("kernels").splitlines()]
    assert kernels[-6:] == ["libcp_delay", "step", "libcp_delay", "step", "libcp_delay", "other"]


def test_what_events_take_is_not_counted(folder: Folder) -> None:
    program = "./app k.fatbin blocks=2,4 steps=40"
    result = folder.run(f"{TUNE} -- {program}", 0, "", CUDA_STAND_IN_EVENT_COST="3000", **FASTER)
    assert re.search(r" 99\.6% +0\.240 +80  step", result.stdout)
    assert ": 1.249x (1.249x to 1.249x)" in result.stdout


def test_a_rare_kernel_is_searched_only_if_a_limit_is_given(folder: Folder) -> None:
    program = "./app k.fatbin blocks=16 steps=1 others=80"
    assert "Not searched: step, which needs" in folder.run(f"{TUNE} -- {program}", 0, "", **FASTER).stdout
    result = folder.run(f"{TUNE} --max-seconds 600 -- {program}", 0, "", **FASTER)
    assert "Searching other, step," in result.stdout


def test_with_no_gain_the_default_stays_and_other_lines_do(folder: Folder) -> None:
    folder.write("p", "sm_90 step:0=keep\nsm_90 elsewhere:0=keep\n")
    result = folder.run(f"{TUNE} -- ./app k.fatbin steps=40", CUDA_STAND_IN_FASTER="no such text")
    assert "The default stays" in result.stdout
    assert lines_of(folder.read("p")) == ["sm_90 elsewhere:0=keep"]


def test_a_graph_that_the_program_updates_keeps_its_update(folder: Folder) -> None:
    result = folder.run(f"{TUNE} -- ./app k.fatbin launch=update blocks=4 steps=80", 0, "", **FASTER)
    assert "(graphs), out of reach" in result.stdout
    assert len(lines_of(folder.read("p"))) == 1


def test_kernels_with_no_ptx_are_out_of_reach(folder: Folder) -> None:
    result = folder.run(f"{TUNE} -- ./app k.cubin load=module", 0, "", **FASTER)
    assert "step, out of reach: it is machine code with no PTX" in result.stdout
    assert "Policies can reach 0.0%" in result.stdout
    assert folder.steps() == {(2, False): 2}
    assert lines_of(folder.read("p")) == []


def test_a_limit_that_is_too_short_says_what_is_needed(folder: Folder) -> None:
    result = folder.run(f"{TUNE} --max-seconds 0.001 -- ./app k.fatbin steps=40", 0, "", **FASTER)
    assert "Not searched: step, which needs --max-seconds" in result.stdout
    assert folder.steps() == {(2, False): 40}


# Each count is the plain runs, the search's, and the proof's rounds times the runs of a round.
@pytest.mark.parametrize(
    ("work", "limit", "runs"),
    [
        (f"steps=1 others=0 blocks=2{',2' * 200}", 1, 2 + 4 + 6 * 1),
        (f"steps=1 others=0 blocks=200{',2' * 200}", 1, 2 + 4 + 6 * 3),
        ("steps=6 others=6 blocks=4", 65, 2 + 2 * 20 + 9 * 3),
    ],
    ids=["like launches", "a long launch", "two rare kernels"],
)
def test_the_limit_that_is_needed_counts_the_proof(folder: Folder, work: str, limit: int, runs: int) -> None:
    script = f"./app k.fatbin {work}; test -e ran || sleep 1; touch ran"
    text = folder.run(f"{TUNE} --max-seconds {limit} -- sh -c '{script}'", 0, "", **FASTER).stdout
    run_seconds = float(re.search(r"The run took ([\d.]+)", text)[1])
    needed = int(re.findall(r"needs --max-seconds (\d+)", text)[-1])
    assert needed == pytest.approx(2 * runs * run_seconds + 1, abs=1)


def test_candidates_that_wait_at_the_deadline_are_given_up(folder: Folder) -> None:
    """The first batch takes runs 3 to 7, and the second would take 8 to 10. Run 8 uses up the time."""
    script = './app k.fatbin steps=8 others=0; echo >>runs; test "$(wc -l <runs)" != 8 || sleep 30'
    result = folder.run(f"cpctl tune --max-seconds 30 -- sh -c '{script}'", 0, "", **FASTER)
    assert max(map(int, re.findall(r"run (\d+): (?:screening|refining|trying)", result.stderr))) == 8
    assert ": 1.250x (1.250x to 1.250x)" in result.stdout


def test_every_run_gets_the_same_input(folder: Folder) -> None:
    folder.run(
        f"{TUNE} -- sh -c 'cat >>inputs; ./app k.fatbin steps=40'", 0, "a\nb\n", CUDA_STAND_IN_FASTER="?"
    )
    inputs = folder.read("inputs")
    assert len(inputs) > 4
    assert inputs == "a\nb\n" * (len(inputs) // 4)


@pytest.mark.parametrize("count", [0, 3, 10_000])
def test_input_that_no_run_reads_is_left(folder: Folder, count: int) -> None:
    text = "".join(f"{number}\n" for number in range(3000))
    folder.write("program", f"dd bs=1 count={count} status=none >>read; ./app k.fatbin steps=40")
    folder.run(f"sh -c '{TUNE} -- sh program && cat >left'", 0, text, CUDA_STAND_IN_FASTER="?")
    assert folder.read("left") == text[count:]
    assert folder.read("read").startswith(text[:count] * 2)


def test_a_run_that_fails_ends_the_tuning(folder: Folder) -> None:
    script = "./app k.fatbin steps=40; test -e ran && echo its cause && exit 5; touch ran"
    result = folder.run(f"{TUNE} -- sh -c '{script}'", 1, "", **FASTER)
    assert "run 2 of the program ended with status 5" in result.stderr
    assert "its cause" in result.stderr
    assert "launched no kernel" in folder.run(f"{TUNE} -- true", status=1).stderr
    assert not (folder.path / "p").exists()
    folder.run("cpctl tune -o k.fatbin -- ./app k.fatbin", status=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(folder: Folder, number: int) -> None:
    folder.write("p", "earlier:0=keep\n")
    folder.run("mkfifo second_run")
    hang = "sleep 60 & echo $! >second_run; exec sleep 60"
    script = f"./app k.fatbin steps=40; if test -e ran; then {hang}; fi; touch ran"
    with folder.start(f"{TUNE} -- sh -c '{script}'", **FASTER) as process:
        left_running = int(folder.read("second_run"))
        process.send_signal(number)
        assert process.wait(30) == -number
    assert not Path(f"/proc/{left_running}").exists()
    assert folder.read("p") == "earlier:0=keep\n"
    assert not list((folder.path / "tmp").iterdir())
