"""Changes to the project, by part. A case is what the guard must say, and then edits: (file, old, new)."""

Edit = tuple[str, str, str]

# These two stand in for the real program and the real sources.
CPCTL = """#!/bin/sh
if [ "$1" = --help ]; then cat <<END
Subcommands:
  build                       Build
END
else cat <<END
Positionals:
  files FILE ... REQUIRED     Source

Options:
  -o,--output OUT             Where to write it
  --emit TEXT:{binary,asm}    What to write
  --json                      Print JSON

Values:
  i32:7                       A footer
END
fi
"""
SOURCE = 'auto level = secure_getenv("CP_LOG");\n'

API, ADAPTER, TUNE = (f"include/cp/{name}.h" for name in ("cp", "adapter", "tune"))
SPEC_FILES = EVENT, KERNEL, INTERFACE = [f"spec/{name}.yml" for name in ("event", "kernel", "interface")]
PROGRAM, TOOL, LOG = "python/libcp/program.py", "build/release/bin/cpctl", "source/log.cpp"


def before(file: str, anchor: str, text: str) -> Edit:
    return file, anchor, text + anchor


def after(file: str, anchor: str, text: str) -> Edit:
    return file, anchor, anchor + text


def swap(file: str, first: str, between: str, second: str) -> Edit:
    return file, first + between + second, second + between + first


NEW_SLOT = before(ADAPTER, "} cp_dispatch_t;", "cp_result_t (*Novel)(void);")
NEW_SERVICE = before(INTERFACE, "\n  - name: cp_adapter_interface_t", "      - void* novel\n")
NEW_VERSION = after(INTERFACE, "CURRENT = ", "1")
WAIT = "CP_API cp_result_t cpEventWait(cp_event_handle_t event);"

BREAKS = {
    "libraries": {
        "a function removed": ("cpEventWait", (API, WAIT, "")),
        "a parameter added": ("cpEventWait", (API, WAIT, WAIT.replace(")", ", bool spin)"))),
        "another handle": ("cpEventWait", (API, WAIT, WAIT.replace("cp_event_", "cp_queue_"))),
        "a const dropped": ("cpTune", (TUNE, "(const cp_tune_desc_t*", "(cp_tune_desc_t*")),
        "a descriptor grown": ("novel", before(TUNE, "} cp_tune_desc_t;", "void* novel;")),
        "a field in padding": ("novel", after(TUNE, "bool reference;", "bool novel;")),
        "a field's type": ("min_gain", (TUNE, "double min_gain", "uint64_t min_gain")),
        "a field renamed": ("least_gain", (TUNE, "double min_gain", "double least_gain")),
        "fields swapped": ("cp_dim3_t", swap(API, "uint32_t x;", "\n  ", "uint32_t y;")),
        "an extension grown": ("novel", after(API, "cp_dim3_t size;", "uint64_t novel;")),
        "an array grown": ("cp_heap_t", after("include/cp/heap_type.h", "bases[", "1")),
        "an enum's value": ("STATE_WRONG", (TUNE, "STATE_WRONG = 2", "STATE_WRONG = 77")),
        "an enum's value removed": ("STATE_WRONG", (TUNE, "CP_CANDIDATE_STATE_WRONG = 2,", "")),
        "a flag's value": ("CP_TUNE_REPEATABLE", (TUNE, "REPEATABLE = 0x2", "REPEATABLE = 0x4000")),
        "a flag removed": ("CP_TUNE_EXHAUSTIVE", (TUNE, "CP_TUNE_EXHAUSTIVE = 0x1,", "")),
        "a callback's type": ("cp_host_function_t", after(API, "(*cp_host_function_t)(", "int novel, ")),
        "a slot in the middle": ("cp_dispatch_t", before(ADAPTER, "(*EventWait)", "(*Novel)(); cp_result_t")),
        "a slot changed beside a new one": ("EventWait", NEW_SLOT, after(ADAPTER, "*EventWait)(", "int n, ")),
        "a service in the middle": ("cp_loader_interface_t", before(ADAPTER, "cp_log_t log;", "void* n;")),
        "the version lowered": ("VERSION_CURRENT", after(ADAPTER, "VERSION_CURRENT = ", "0 * ")),
        "the adapter's entry": ("cpAdapterInit", after(ADAPTER, "cpAdapterInit(", "int novel, ")),
    },
    "spec": {
        "a function renamed": ("cpEventWait (id 42", (EVENT, "name: cpEventWait", "name: cpEventAwait")),
        "ids swapped": ("cpEventWait was", (EVENT, "id: 43", "id: 42"), (EVENT, "id: 42", "id: 43")),
        "a parameter added": ("cpEventIsDone was", after(EVENT, "bool* done [out]", "\n      - bool spin")),
        "a parameter renamed": ("cpEventIsDone was", (EVENT, "bool* done", "bool* finished")),
        "ownership changed": ("cpEventRelease was", (EVENT, " [releases]", "")),
        "a feature asked for": ("cpEventWait was", after(EVENT, "id: 42", "\n    feature: GRAPHS")),
        "a handle no longer counted": ("cp_event_handle_t was", (EVENT, "counted: true", "counted: false")),
        "a flag's bit": ("CP_EVENT_TIMED was", (EVENT, "TIMED = 0", "TIMED = 29")),
        "an enum's value": ("CP_LOG_LEVEL_DEBUG was", (INTERFACE, "DEBUG = 3", "DEBUG = 77")),
        "a struct grown": ("changes cp_dim3_t", after(KERNEL, "- uint32_t z", "\n      - uint32_t w")),
        "fields swapped": ("cp_dim3_t[0] was", swap(KERNEL, "uint32_t x", "\n      - ", "uint32_t y")),
        "a service with no new version": ("must rise", NEW_SERVICE),
        "a service in the middle": (
            "cp_loader_interface_t[4] was",
            NEW_VERSION,
            before(INTERFACE, "cp_log_t log\n", "void* novel\n      - "),
        ),
    },
    "python": {
        "a name withdrawn": ("libcp.devices", ("python/libcp/__init__.py", '"devices",', "")),
        "a method renamed": ("libcp.Program.log", (PROGRAM, "def log(", "def build_log(")),
        "a keyword renamed": ("use_environment", (PROGRAM, "use_environment: bool", "environment: bool")),
        "a default changed": ("(format) was", (PROGRAM, 'format: str = "auto"', 'format: str = "ptx"')),
        "a parameter with no default": ("(novel)", before(PROGRAM, "format: str", "novel: int, ")),
        "a parameter in front": ("Program.log(1) was", after(PROGRAM, "def log(self, ", "novel: int = 0, ")),
        "a field removed": ("libcp.Operand(6)", ("python/libcp/report.py", "    uncertain: int\n", "")),
        "a base removed": ("NotFound:LookupError", ("python/libcp/errors.py", ", LookupError", "")),
        "a submodule's function": ("libcp.torch.tune", ("python/libcp/torch.py", "def tune(", "def _tune(")),
    },
    "cpctl": {
        "a command renamed": ("cpctl build (command) is gone", (TOOL, "  build ", "  compile ")),
        "a short option removed": ("cpctl build -o", (TOOL, "-o,", "")),
        "a flag takes a value": ("--json was", after(TOOL, "--json", " FILE")),
        "a choice removed": ("--emit asm", (TOOL, ",asm", "")),
        "an option made required": ("--output required", after(TOOL, " OUT", " REQUIRED")),
        "a new required option": ("--novel", after(TOOL, "Options:\n", "  --novel N REQUIRED\n")),
    },
    "environment": {"a variable renamed": ("CP_LOG (read) is gone", (LOG, "CP_LOG", "CP_LOG_LEVEL"))},
}

NEW_FUNCTION = "  - {name: cpNovel, id: 9999, by: loader, doc: New.}\n"
NEW_EXTENSION = "  - {name: cp_novel_t, kind: extension, extends: cp_launch_desc_t, feature: X, doc: New.}\n"

ADDITIONS = {
    "libraries": {
        "a function": ("cpNovel", after(API, WAIT, "CP_API cp_result_t cpNovel(void);")),
        "a slot at the end": ("cp_dispatch_t.Novel", NEW_SLOT),
        "a type": ("cp_novel_t", after(API, WAIT, "typedef struct cp_novel_t { int n; } cp_novel_t;")),
        "an enum value": ("CP_NOVEL", after(TUNE, "STATE_WRONG = 2,", "CP_NOVEL = 77,")),
        "a flag": ("CP_TUNE_NOVEL", after(TUNE, "EXHAUSTIVE = 0x1,", "CP_TUNE_NOVEL = 0x4000,")),
        "a service at the end": (
            "cp_adapter_interface_t.novel",
            before(ADAPTER, "};\n\n/* The one symbol", "void* novel;"),
        ),
        "a new version": ("version 1", after(ADAPTER, "VERSION_CURRENT = ", "1")),
    },
    "spec": {
        "a function": ("cpNovel", after(EVENT, "functions:\n", NEW_FUNCTION)),
        "an extension": ("cp_novel_t", after(KERNEL, "structs:\n", NEW_EXTENSION)),
        "an enum value": ("CP_LOG_LEVEL_NOVEL", before(INTERFACE, "DEBUG = 3", "NOVEL = 77\n      - ")),
        "a flag": ("CP_EVENT_NOVEL", before(EVENT, "TIMED = 0", "NOVEL = 29\n      - ")),
        "a service at the end": ("cp_loader_interface_t[", NEW_SERVICE, NEW_VERSION),
    },
    "python": {
        "a method": ("libcp.Program.novel", before(PROGRAM, "def log(", "def novel(self, n): ...\n    ")),
        "a keyword": ("libcp.Program.__init__(novel)", before(PROGRAM, "format: str", "novel: int = 0, ")),
    },
    "cpctl": {
        "a command": ("cpctl novel", after(TOOL, "Subcommands:\n", "  novel\n")),
        "an option": ("cpctl build --novel", after(TOOL, "Options:\n", "  --novel N\n")),
        "a choice": ("cpctl build --emit novel", after(TOOL, ",asm", ",novel")),
    },
    "environment": {"a variable": ("CP_NOVEL", after(LOG, ";", 'auto novel = environment("CP_NOVEL");'))},
}
