"""cpctl exec. The stand-in's log shows which code each launch really ran."""

import os
import shutil
import signal
import sys
import time

import pytest
from conftest import BIN, Folder

STREAM = "cpctl exec --policy step:0=stream"
RANGED = "cpctl exec --policy 'step:0=stream for 3..4 blocks'"

WAYS = [
    "./app k.fatbin",
    "./app k.fatbin handle=function stream=per_thread",
    "./app k.fatbin handle=module launch=ex stream=null",
    "./app k.fatbin launch=ex",
    "./app k.fatbin load=library_file launch=threads",
    "./app k.fatbin launch=capture",
    "./app k.fatbin launch=node",
    "./app k.ptx load=module launch=node",
    "./app k.ptx load=module_file",
    "./linked k.fatbin",
    "./linked k.ptx load=module launch=capture",
]


@pytest.mark.parametrize("program", WAYS)
def test_a_policy_reaches_every_launch(folder: Folder, program: str) -> None:
    result = folder.run(f"{STREAM} -- {program}")
    assert (result.stdout, result.stderr) == ("right, with PTX for 90\n", "")
    assert folder.steps() == {(2, True): 2}


def test_the_adapter_is_loaded_before_the_program_loads_code(folder: Folder) -> None:
    wait = "until grep -q libcp_adapter_cuda /proc/$1/maps; do sleep 0.01; done"
    folder.write("program", f"timeout 60 sh -c '{wait}' sh $PPID && ./app k.fatbin")
    assert folder.run(f"{STREAM} -- sh program").stderr == ""
    assert folder.steps() == {(2, True): 2}


def embed(folder: Folder, *fatbins: str, program: str = "app") -> None:
    """Makes `./own`: the program, with these in its file as nvcc would put them."""
    (folder.path / "section").write_bytes(b"".join((folder.path / name).read_bytes() for name in fatbins))
    folder.run(f"objcopy --add-section .nv_fatbin=section {program} own")


@pytest.mark.parametrize(
    ("line", "fatbin"), [("step:0=stream", "k.fatbin"), ("sm_90 step:0=stream", "old.fatbin")]
)
def test_cached_builds_are_read_before_the_program_loads_its_code(
    folder: Folder, line: str, fatbin: str
) -> None:
    """The app waits for its code on a pipe. By the time it comes, the cache is gone."""
    embed(folder, "limited.fatbin", fatbin)
    variables = folder.wrap_ptxas(f"touch {folder.path}/assembled")
    command = f"cpctl exec --policy '{line}' --report report -- ./own code"
    shutil.copy(folder.path / fatbin, folder.path / "code")
    folder.run(command, **variables)
    report = folder.read("report")
    entries = list((folder.path / "cache").glob("*.cpb"))
    for entry in entries:
        os.utime(entry, (0, 0))
    folder.run("sh -c 'rm assembled code report kernels && mkfifo code'")

    with folder.start(command, **variables) as process, (folder.path / "code").open("wb") as pipe:
        deadline = time.monotonic() + 60
        while not all(entry.stat().st_mtime for entry in entries) and time.monotonic() < deadline:
            time.sleep(0.01)
        shutil.rmtree(folder.path / "cache")
        pipe.write((folder.path / fatbin).read_bytes())
        pipe.close()
        assert process.wait(60) == 0
    assert folder.steps() == {(2, True): 2}
    assert folder.read("report") == report
    assert not (folder.path / "assembled").exists()


def test_code_that_is_never_loaded_is_neither_assembled_nor_reported(folder: Folder) -> None:
    embed(folder, "relocatable.fatbin", "k.fatbin", "old.fatbin", "k.cubin")
    variables = folder.wrap_ptxas(f"touch {folder.path}/assembled")
    command = "cpctl exec --policy 'sm_90 step:0=stream,best_effort' --report - -- ./own"
    for _ in ("cold", "warm"):
        result = folder.run(f"{command} k.cubin load=module", **variables)
        assert "rebuilt" not in result.stderr
        assert not (folder.path / "assembled").exists()
        folder.run(f"{command} k.fatbin", **variables)
        (folder.path / "assembled").unlink(missing_ok=True)


def test_reading_ahead_does_not_change_the_report(folder: Folder) -> None:
    embed(folder, "k.fatbin", "limited.fatbin", program="/bin/sh")
    script = "sleep 0.2; ./app limited.fatbin load=module_file; ./app k.fatbin load=module_file"
    own, plain = (
        folder.run(f"{STREAM} --report - -- {shell} -c '{script}'").stderr for shell in ("./own", "sh")
    )
    assert own == plain
    assert 0 <= own.find("code in limited.fatbin") < own.find("code in k.fatbin")


def test_only_a_broken_assembler_is_passed_over(folder: Folder) -> None:
    variables = folder.wrap_ptxas("ulimit -c 0; kill -$SIGNAL $$")
    result = folder.run(f"{STREAM} -- ./app k.fatbin", 1, SIGNAL="USR1", **variables)
    assert f"{folder.path}/bin/ptxas --version was ended by signal {signal.SIGUSR1:d}" in result.stderr
    assert folder.steps() == {}
    folder.run(f"{STREAM} -- ./app k.fatbin", SIGNAL="ILL", **variables)
    assert folder.steps() == {(2, True): 2}


def test_files_that_the_assembler_leaves_are_removed(folder: Folder) -> None:
    variables = folder.wrap_ptxas(f'test "$1" = --version || touch "$TMPDIR/left" {folder.path}/ran')
    folder.run(f"{STREAM} -- ./app k.fatbin", **variables)
    assert (folder.path / "ran").exists()
    assert not list((folder.path / "tmp").iterdir())


@pytest.mark.parametrize("program", WAYS)
def test_a_line_holds_only_for_its_sizes(folder: Folder, program: str) -> None:
    folder.run(f"{RANGED} -- {program} blocks=2,3,4,5 steps=1")
    assert folder.steps() == {(2, False): 1, (3, True): 1, (4, True): 1, (5, False): 1}


@pytest.mark.parametrize("stream", ["own", "null", "per_thread"])
def test_a_clone_runs_on_each_device(folder: Folder, stream: str) -> None:
    program = f"./app k.fatbin blocks=2,4 steps=1 devices=2 stream={stream}"
    folder.run(f"{RANGED} -- {program}", CUDA_STAND_IN_TARGETS="sm_90,sm_90")
    assert folder.steps() == {(2, False): 2, (4, True): 2}


def test_sizes_that_no_launch_has_are_reported(folder: Folder) -> None:
    warning = "no launch of 'step' had a size that its lines are limited to; the first had 5 blocks"
    assert warning in folder.run(f"{RANGED} --report r -- ./app k.fatbin blocks=5").stderr
    assert f"not applied: {warning}" in folder.read("r")
    assert folder.run(f"{RANGED} -- ./app k.fatbin blocks=5,4").stderr == ""


def test_an_updated_node_gets_the_code_for_its_new_size(folder: Folder) -> None:
    folder.run(f"{RANGED} -- ./app k.fatbin launch=update blocks=4")
    assert folder.steps() == {(4, True): 1, (2, False): 1}


def test_children_have_the_policies(folder: Folder) -> None:
    folder.run(f"{STREAM} -- sh -c './app k.fatbin & ./linked k.fatbin; wait $!'")
    assert folder.steps() == {(2, True): 4}


def test_ranks_have_the_policies(folder: Folder) -> None:
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun; run scripts/setup --tests")
    folder.run(f"{STREAM} -- mpirun --allow-run-as-root --oversubscribe -np 2 ./app k.fatbin", TMPDIR="/tmp")
    assert folder.steps() == {(2, True): 4}


def test_the_report_says_what_was_applied_and_what_matched_nothing(folder: Folder) -> None:
    folder.write(
        "p", "\ufeff# tuned\r\nstep:0=stream\r\nstep:9=keep\r\nabsent:0=keep\r\nsm_80 other:0=keep\r\n"
    )
    assert folder.run("cpctl exec --policy-file p --report r -- ./app k.fatbin").stderr == ""
    report = folder.read("r")
    assert "for sm_90: rebuilt\nkernel step\n  operand 0: 1 access\n" in report
    assert "load stream applied: ld.global.cs" in report
    unmatched = [line for line in report.splitlines() if line.startswith("matched nothing")]
    assert unmatched == [
        "matched nothing: p:3: step:9=keep",
        "matched nothing: p:4: absent:0=keep",
        "matched nothing: p:5: sm_80 other:0=keep",
    ]


def test_the_environment_can_name_the_file(folder: Folder) -> None:
    folder.write("p", "step:0=stream\n")
    folder.run("cpctl exec -- ./app k.fatbin", CP_POLICY_FILE="p")
    assert folder.steps() == {(2, True): 2}


def test_code_that_no_line_names_is_loaded_untouched(folder: Folder) -> None:
    result = folder.run("cpctl exec --policy stepp:0=stream --report r -- ./app k.fatbin")
    assert "stepp:0=stream matched nothing; did you mean 'step'?" in result.stderr
    assert "rebuilt" not in folder.read("r")
    assert folder.steps() == {(2, False): 2}
    assert folder.run("cpctl exec -- ./app k.fatbin").stderr == ""


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("./app k.cubin load=module", "no PTX"),
        ("./app k.cubin load=library_file launch=node", "no PTX"),
        ("./app mixed.fatbin", "its PTX is for sm_75"),
    ],
)
def test_a_kernel_that_cannot_be_rebuilt_stops_the_program(folder: Folder, program: str, cause: str) -> None:
    result = folder.run(f"{STREAM} -- {program}", status=3)
    assert "'step' cannot take the policy 'step:0=stream'" in result.stderr
    assert cause in result.stderr
    assert folder.steps() == {}
    folder.run(f"{STREAM},best_effort --report r -- {program}")
    assert folder.read("r").startswith("not applied: --policy: step:0=")
    assert folder.steps() == {(2, False): 2}
    folder.run(f"cpctl exec --policy 'sm_80 step:0=stream' -- {program}")


def test_a_line_for_other_sizes_stops_no_kernel(folder: Folder) -> None:
    folder.run(f"{RANGED} -- ./app k.cubin load=module blocks=2,5 steps=1")
    assert folder.steps() == {(2, False): 1, (5, False): 1}
    assert "no PTX" in folder.run(f"{RANGED} -- ./app k.cubin load=module blocks=2,4", status=3).stderr
    assert (4, False) not in folder.steps()


@pytest.mark.parametrize("command", [STREAM, RANGED])
@pytest.mark.parametrize("handle", ["kernel", "function"])
def test_only_a_launch_that_fails_by_its_policies_stops_the_program(
    folder: Folder, command: str, handle: str
) -> None:
    line = f"{command} -- ./app k.ptx load=library_file blocks=4 handle={handle}"
    assert "more registers" in folder.run(line, status=3, CUDA_STAND_IN_GREEDY="ld.global.cs").stderr
    result = folder.run(line, status=1, CUDA_STAND_IN_GREEDY="ld.global")
    assert (result.stdout, result.stderr) == ("wrong: cuLaunchKernel gave 701\n", "")


def test_a_cooperative_launch_has_its_lines_and_its_own_error(folder: Folder) -> None:
    program = "./app k.ptx load=library_file launch=cooperative steps=1"
    folder.run(f"{RANGED} -- {program} blocks=2,3")
    assert folder.steps() == {(2, False): 1, (3, True): 1}
    for command in ("", f"{STREAM} --"):
        result = folder.run(f"{command} {program} blocks=5", status=1)  # More than the device holds at once.
        assert (result.stdout, result.stderr) == ("wrong: cuLaunchCooperativeKernel gave 720\n", "")
    greedy = folder.run(f"{RANGED} -- {program} blocks=3", status=3, CUDA_STAND_IN_GREEDY="ld.global.cs")
    assert "more registers" in greedy.stderr


def test_a_stopped_child_is_not_hidden_by_its_script(folder: Folder) -> None:
    folder.run(f"{STREAM} -- sh -c './app k.cubin load=module; true'", status=3)


def test_a_library_for_several_kinds_of_gpu_is_refused(folder: Folder) -> None:
    result = folder.run(f"{STREAM} -- ./app k.fatbin", status=3, CUDA_STAND_IN_TARGETS="sm_90,sm_80")
    assert "CUDA_VISIBLE_DEVICES" in result.stderr
    folder.run(f"{STREAM} -- ./app k.fatbin load=module", CUDA_STAND_IN_TARGETS="sm_90,sm_80")
    assert folder.steps() == {(2, True): 2}


def test_nvidias_libraries_are_left_alone(folder: Folder) -> None:
    shutil.copy(folder.path / "app", folder.path / "libcublas.so.13")
    assert "NVIDIA's libraries" in folder.run(f"{STREAM} -- ./libcublas.so.13 k.fatbin", status=3).stderr


def test_a_file_that_links_one_statically_is_left_alone(folder: Folder) -> None:
    folder.run("objcopy --add-symbol cufftDestroy=.text:0,function app with_cufft")
    result = folder.run(f"{STREAM} -- ./with_cufft k.fatbin", status=3)
    assert "in one file with NVIDIA's cuFFT" in result.stderr


@pytest.mark.parametrize(
    ("policy", "status", "cause"),
    [
        ("step:0=bypass_l2", 3, "best_effort"),
        ("step:9=stream", 1, "9"),
        ("sm90 step:0=stream", 1, "sm_90"),
        ("step:0=straem", 1, "stream"),
    ],
)
def test_a_bad_line_stops_the_program(folder: Folder, policy: str, status: int, cause: str) -> None:
    assert cause in folder.run(f"cpctl exec --policy '{policy}' -- ./app k.fatbin", status=status).stderr
    assert folder.steps() == {}


def test_the_program_sees_the_ptx_target_that_it_was_compiled_for(folder: Folder) -> None:
    for handle in ("kernel", "function"):
        result = folder.run(f"cpctl exec --policy step:0=keep -- ./app old.fatbin handle={handle}")
        assert result.stdout == "right, with PTX for 75\n"
    assert "L2::cache_hint" in folder.read("kernels")


def test_the_assembler_gets_the_options_that_the_compiler_gave_it(folder: Folder) -> None:
    toolkit = folder.environment["CUDA_HOME"]
    spy = folder.path / "spy/bin/ptxas"
    spy.parent.mkdir(parents=True)
    spy.write_text(
        f'#!/bin/sh\necho "$@" >>{folder.path}/options\nexec {toolkit.split(":")[0]}/bin/ptxas "$@"\n'
    )
    spy.chmod(0o755)
    folder.run(f"{STREAM} -- ./app limited.fatbin", CUDA_HOME=f"{folder.path}/spy:{toolkit}")
    assert "-maxrregcount=24" in folder.read("options")


def test_arguments_streams_and_status_are_passed_on(folder: Folder) -> None:
    script = 'printf "[%s]" "$@"; cat; echo error >&2; exit 42'
    result = folder.run(f"cpctl exec -- sh -c '{script}' sh --help '' -- 'a b'", status=42, stdin="input")
    assert (result.stdout, result.stderr) == ("[--help][][--][a b]input", "error\n")
    folder.run("cpctl exec -- sh -c 'kill -SEGV $$'", status=-signal.SIGSEGV)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on(folder: Folder, number: int) -> None:
    folder.write(
        "waits.py",
        f"import os, signal, time\nsignal.signal({int(number)}, lambda *_: os._exit(7))\n"
        # Python would not notice a signal that came just before one long sleep.
        "print(flush=True)\nfor _ in range(600): time.sleep(0.1)\n",
    )
    with folder.start(f"cpctl exec --report r -- {sys.executable} waits.py") as process:
        assert process.stdout
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(30) == 7
    assert "no kernel" in folder.read("r")


def test_the_program_starts_with_the_signal_settings_of_cpctl(folder: Folder) -> None:
    show = "grep -E 'Sig(Blk|Ign)' /proc/self/status"
    assert folder.run(f"nohup cpctl exec -- {show}").stdout == folder.run(f"nohup {show}").stdout


def test_mistakes_in_the_command(folder: Folder) -> None:
    folder.write("p", "step:0=stream\n")
    assert "after --" in folder.run("cpctl exec --policy-file p", status=2).stderr
    assert "cannot run './absent'" in folder.run("cpctl exec -- ./absent", status=127).stderr
    folder.run("cpctl exec -- ./p", status=126)
    assert "absent" in folder.run("cpctl exec --policy-file absent -- touch ran", status=1).stderr
    folder.run("cpctl exec --policy-file p --report p -- touch ran", status=2)
    folder.run("cpctl exec --report absent/r -- touch ran", status=1)
    assert folder.read("p") == "step:0=stream\n"
    assert not (folder.path / "ran").exists()


def test_dlsym_keeps_its_meaning_for_another_preloaded_library(folder: Folder) -> None:
    folder.write(
        "next.c",
        "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
        "int rand(void) { return 0; }\n"
        "__attribute__((constructor)) static void start(void) {\n"
        '  printf("%d %d\\n", dlsym(RTLD_NEXT, "rand") == dlsym(dlopen("libc.so.6", RTLD_LAZY), "rand"),\n'
        '         dlsym(RTLD_DEFAULT, "cuLaunchKernel") == NULL);\n  fflush(stdout);\n}\n',
    )
    folder.run(f"{os.environ['CP_TEST_CC']} -shared -fPIC next.c -o next.so")
    assert folder.run("cpctl exec -- sh -c 'LD_PRELOAD=$LD_PRELOAD:./next.so /bin/true'").stdout == "1 1\n"


@pytest.mark.parametrize("user", ["linked", "plug_in"])
def test_a_variable_may_have_the_name_of_a_driver_function(folder: Folder, user: str) -> None:
    folder.write(
        "loader.c",
        "void* cuLaunchKernel;\nvoid* cuModuleLoad = (void*)5;\nvoid** table[] = {&cuLaunchKernel};\n"
        "__attribute__((constructor)) static void start(void) {\n"
        "  if (!cuLaunchKernel) *table[0] = (char*)cuModuleLoad + 2; }\n",
    )
    folder.write(
        "user.c",
        "#include <stdio.h>\nextern void *cuLaunchKernel, *cuModuleLoad;\n"
        'int main(void) { return printf("%p %p\\n", cuLaunchKernel, cuModuleLoad) < 0; }\n',
    )
    compiler = os.environ["CP_TEST_CC"]
    folder.run(f"{compiler} -shared -fPIC -Wl,-z,relro,-z,now loader.c -o loader.so")
    folder.run(f"{compiler} user.c ./loader.so -o user {'-shared -fPIC' if user == 'plug_in' else ''}")
    program = (
        "./user"
        if user == "linked"
        else f"{sys.executable} -c 'import ctypes; ctypes.CDLL(\"./user\").main()'"
    )
    result = folder.run(f"cpctl exec -- {program}")
    assert (result.stdout, result.stderr) == ("0x7 0x5\n", "")


def test_the_library_brings_no_other_into_the_program(folder: Folder) -> None:
    needed = [
        line
        for line in folder.run(f"readelf -d {BIN}/../lib/libcp_preload.so").stdout.split("\n")
        if "NEEDED" in line
    ]
    assert needed
    assert all("[libc.so" in line or "[ld-linux" in line or "[libm.so" in line for line in needed)


def test_a_process_that_outlives_cpctl_is_stopped(folder: Folder) -> None:
    later = "(while test -e /proc/$PPID/exe; do sleep 0.05; done; ./app k.fatbin; echo $?) &"
    result = folder.run(f"{STREAM} -- sh -c '{later}'")
    assert result.stdout == "3\n"
    assert "the cpctl that started it has ended" in result.stderr
