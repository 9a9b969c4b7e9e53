#include "frontends/cpcc/options.hpp"

#include <algorithm>

#include "frontends/cpcc/words.hpp"

namespace cp::cpcc {
namespace {

using enum Option::Value;
using Options = std::vector<Option>;
using Text = const std::string&;

Option::Apply turns_on(bool Command::* field) {
  return [=](Command& command, Text) { command.*field = true; };
}

Option::Apply sets(std::string Command::* field) {
  return [=](Command& command, Text value) { command.*field = value; };
}

// Adds `start` and the value as one word.
Option::Apply adds(Strings Command::* field, const char* start = "") {
  return [=](Command& command, Text value) { (command.*field).push_back(start + value); };
}

// Of two goals the one that needs fewer steps holds, so that -E can be added to a line that has -c.
Option::Apply aims_at(Goal goal) {
  return [=](Command& command, Text) { command.goal = std::max(command.goal, goal); };
}

Option::Apply both(const Option::Apply& first, const Option::Apply& second) {
  return [=](Command& command, Text value) {
    first(command, value);
    second(command, value);
  };
}

Option::Apply like_hipcc(const Option::Apply& apply) { return both(apply, turns_on(&Command::like_hipcc)); }

Option::Apply as_compiler_option(const char* start) {
  return [=](Command& command, Text value) { add_compiler_options(command, {start + value}); };
}

void changes_nothing(Command& /*command*/, Text /*value*/) {}

Option::Apply refused(const char* reason) {
  return [=](Command&, Text) { fail(CP_RESULT_ERROR_UNSUPPORTED, reason); };
}

std::string one_of(Text value, std::initializer_list<std::string_view> allowed) {
  if (!is_one_of(value, allowed)) refuse("its value is one of ", join(allowed), ", and not '", value, "'");
  return value;
}

uint64_t number(Text value) {
  const auto parsed = parse_number(value);
  if (!parsed) refuse("its value is a number, and not '", value, "'");
  return *parsed;
}

Option::Apply arithmetic(const char* name) {
  return [=](Command& command, Text value) {
    command.device_options.push_back(cat(name, '=', one_of(value, {"true", "false"})));
  };
}

void set_language(Command& command, Text value) {
  one_of(value, {"c", "c++", "cu", "cuda", "hip"});
  command.language = value == "c"     ? Language::c
                     : value == "c++" ? Language::cpp
                     : value == "hip" ? Language::hip
                                      : Language::cuda;
}

void add_macro(Command& command, Text macro) { command.source_options.push_back("-D" + macro); }

// nvcc parts a list of them at its commas.
void add_macros(Command& command, Text value) {
  for (Text macro : split_macros(value)) add_macro(command, macro);
}

// arch=compute_80,code=[sm_80,sm_86]. The PTX for `arch` is implied, since every NVIDIA build keeps its own.
void add_generated_code(Command& command, Text value) {
  std::string text = value;
  std::erase_if(text, [](char c) { return std::string_view("[]\"\\ ").find(c) != std::string_view::npos; });
  const size_t code = text.find("code=");
  if (code == text.npos || text.find("arch=") == text.npos)
    refuse("its value is like arch=compute_80,code=sm_80, and not '", value, "'");
  for (Text name : split_list(text.substr(code + std::string_view("code=").size()))) {
    if (!name.starts_with("arch=")) command.architectures.push_back(name);
  }
}

void add_linker_options(Command& command, Text value) {
  for (Text word : split_words(value)) {
    for (Text item : split_list(word)) {
      command.inputs.push_back({Input::Kind::option, "-Xlinker"});
      command.inputs.push_back({Input::Kind::option, item});
    }
  }
}

void add_ptxas_options(Command& command, Text value) {
  command.nvidia_options.push_back("-Xptxas=" + join(split_words(value), ","));
}

void set_default_stream(Command& command, Text value) {
  if (one_of(value, {"legacy", "null", "per-thread"}) != "per-thread") return;
  add_macros(command, "CUDA_API_PER_THREAD_DEFAULT_STREAM=1,HIP_API_PER_THREAD_DEFAULT_STREAM=1");
  command.per_thread_stream = true;
}

void make_errors_of(Command& command, Text kind) {
  // Clang never allows a call across execution spaces, and does not have nvcc's other three warnings.
  one_of(kind, {"all-warnings", "reorder", "deprecated-declarations", "cross-execution-space-call"});
  if (kind != "cross-execution-space-call")
    command.host_options.push_back(kind == "all-warnings" ? "-Werror" : "-Werror=" + kind);
}

Option::Apply wants_dependencies(bool while_compiling, bool with_system_headers) {
  return [=](Command& command, Text) {
    if (!while_compiling) aims_at(Goal::dependencies)(command, "");
    command.dependencies.while_compiling = while_compiling;
    command.dependencies.with_system_headers = with_system_headers;
  };
}

// clang-format off
Options goals() {
  return {
      {{"-c", "--compile"}, none, aims_at(Goal::object)},
      {{"-dc", "--device-c"}, none, both(aims_at(Goal::object), turns_on(&Command::relocatable))},
      {{"-dw", "--device-w"}, none, aims_at(Goal::object)},
      {{"-dlink", "--device-link"}, none, aims_at(Goal::device_link)},
      {{"-link", "--link"}, none, aims_at(Goal::link)},
      {{"--hip-link"}, none, turns_on(&Command::like_hipcc)},
      {{"-lib", "--lib", "--emit-static-lib"}, none, aims_at(Goal::archive)},
      {{"-shared", "--shared"}, none, turns_on(&Command::shared)},
      {{"-ptx", "--ptx"}, none, aims_at(Goal::ptx)},
      {{"-cubin", "--cubin"}, none, aims_at(Goal::cubin)},
      {{"-fatbin", "--fatbin", "--genco"}, none, aims_at(Goal::bundle)},
      {{"-E", "--preprocess"}, none, aims_at(Goal::preprocess)},
      {{"-run", "--run"}, none, turns_on(&Command::run)},
      {{"-run-args", "--run-args"}, list, adds(&Command::run_arguments)},
      {{"-V", "--version"}, none, aims_at(Goal::version)},
      {{"-h", "--help"}, none, aims_at(Goal::help)},
      {{"-M", "--generate-dependencies"}, none, wants_dependencies(false, true)},
      {{"-MM", "--generate-nonsystem-dependencies"}, none, wants_dependencies(false, false)},
      {{"-MD", "--generate-dependencies-with-compile"}, none, wants_dependencies(true, true)},
      {{"-MMD", "--generate-nonsystem-dependencies-with-compile"}, none, wants_dependencies(true, false)},
      {{"-MF", "--dependency-output"}, joined, [](Command& c, Text file) { c.dependencies.file = file; }},
      {{"-MT", "--dependency-target-name"}, joined,
       [](Command& c, Text name) { c.dependencies.targets.push_back(name); }},
      {{"-MP", "--generate-dependency-targets"}, none, [](Command& c, Text) { c.dependencies.phony_targets = true; }},
      {{"-o", "--output-file"}, one, sets(&Command::output)},
      {{"-odir", "--output-directory"}, one, sets(&Command::output_folder)},
      {{"-keep", "--keep", "-save-temps", "--save-temps"}, none, turns_on(&Command::keep)},
      {{"-keep-dir", "--keep-dir"}, one, sets(&Command::keep_folder)},
      {{"-v", "--verbose"}, none, turns_on(&Command::verbose)},
      {{"-dryrun", "--dryrun"}, none, turns_on(&Command::dry_run)},
      {{"-t", "--threads"}, one, [](Command& c, Text value) { c.threads = number(value); }},
  };
}

Options for_source() {
  return {
      {{"-x", "--x"}, joined, set_language},
      {{"-std", "--std"}, one, sets(&Command::standard)},
      {{"-D", "--define-macro"}, joined, add_macros},
      {{"--define-one"}, one, add_macro},
      {{"-U", "--undefine-macro"}, joined_list, adds(&Command::source_options, "-U")},
      {{"-I", "--include-path"}, joined_list, adds(&Command::source_options, "-I")},
      {{"-isystem", "--system-include"}, joined_list, adds(&Command::source_options, "-isystem")},
      {{"-iquote"}, joined, adds(&Command::source_options, "-iquote")},
      {{"-idirafter"}, joined, adds(&Command::source_options, "-idirafter")},
      {{"-include", "--pre-include"}, list, [](Command& c, Text file) { add_compiler_options(c, {"-include", file}); }},
      {{"-ftemplate-depth", "--ftemplate-depth"}, one, as_compiler_option("-ftemplate-depth=")},
      {{"-ftemplate-backtrace-limit", "--ftemplate-backtrace-limit"}, one,
       as_compiler_option("-ftemplate-backtrace-limit=")},
      {{"-noeh", "--no-exceptions"}, none, as_compiler_option("-fno-exceptions")},
      {{"-default-stream", "--default-stream"}, one, set_default_stream},
      {{"-fgpu-default-stream"}, one, like_hipcc(set_default_stream)},
      {{"-w", "--disable-warnings"}, none, both(turns_on(&Command::quiet), as_compiler_option("-w"))},
      {{"--Werror"}, list, make_errors_of},
      {{"--Wreorder"}, none, as_compiler_option("-Wreorder")},
      {{"--Wno-deprecated-declarations"}, none, as_compiler_option("-Wno-deprecated-declarations")},
  };
}

Options for_the_host() {
  return {
      {{"--optimize"}, one, as_compiler_option("-O")},
      {{"-g", "--debug"}, none, as_compiler_option("-g")},
      {{"-pg", "--profile"}, none, as_compiler_option("-pg")},
      {{"-Xcompiler", "--compiler-options"}, one, [](Command& c, Text value) { c.for_host_compiler.push_back(value); }},
      {{"-ccbin", "--compiler-bindir"}, one, sets(&Command::host_compiler)},
      {{"-m", "--machine"}, one, [](Command&, Text value) { one_of(value, {"64"}); }},
      {{"-l", "--library"}, joined_list, as_compiler_option("-l")},
      {{"-L", "--library-path"}, joined_list, adds(&Command::library_folders)},
      {{"-Xlinker", "--linker-options"}, one, add_linker_options},
      {{"-Xarchive", "--archive-options"}, list, adds(&Command::archive_options)},
      {{"-arbin", "--archiver-binary"}, one, sets(&Command::archiver)},
      {{"-cudart", "--cudart"}, one,
       [](Command& c, Text value) { c.with_runtime = one_of(value, {"none", "shared", "static"}) != "none"; }},
      {{"-nodlink", "--no-device-link"}, none, [](Command& c, Text) { c.links_device_code = false; }},
  };
}

Options for_devices() {
  const Option::Apply fast_math = adds(&Command::device_options, "--use_fast_math");
  return {
      {{"--target"}, one, [](Command& c, Text names) {
         for (const std::string_view name : split(names, ',')) c.targets.emplace_back(trim(name));
       }},
      {{"--policy"}, one, adds(&Command::policies)},
      {{"--policy-file"}, one, adds(&Command::policy_files)},
      {{"-arch", "--gpu-architecture"}, one, adds(&Command::architectures)},
      {{"-code", "--gpu-code"}, one, [](Command& c, Text names) { add_generated_code(c, "arch=,code=" + names); }},
      {{"-gencode", "--generate-code"}, one, add_generated_code},
      {{"--offload-arch", "--amdgpu-target"}, list, like_hipcc(adds(&Command::architectures))},
      {{"-rdc", "--relocatable-device-code"}, one,
       [](Command& c, Text value) { c.relocatable = one_of(value, {"true", "false"}) == "true"; }},
      {{"-fgpu-rdc"}, none, like_hipcc(turns_on(&Command::relocatable))},
      {{"-fno-gpu-rdc"}, none, like_hipcc([](Command& c, Text) { c.relocatable = false; })},
      {{"-G", "--device-debug"}, none, turns_on(&Command::device_debug)},
      {{"-use_fast_math", "--use_fast_math"}, none, fast_math},
      {{"-ffast-math"}, none, both(fast_math, as_compiler_option("-ffast-math"))},
      {{"-ffp-contract"}, one, [](Command& c, Text value) {
         c.host_options.push_back("-ffp-contract=" + value);
         c.device_options.push_back(value == "off" ? "--fmad=false" : "--fmad=true");
       }},
      {{"-fgpu-flush-denormals-to-zero"}, none, adds(&Command::device_options, "--ftz=true")},
      {{"-ftz", "--ftz"}, one, arithmetic("--ftz")},
      {{"-prec-div", "--prec-div"}, one, arithmetic("--prec-div")},
      {{"-prec-sqrt", "--prec-sqrt"}, one, arithmetic("--prec-sqrt")},
      {{"-fmad", "--fmad"}, one, arithmetic("--fmad")},
      {{"-lineinfo", "--generate-line-info"}, none, adds(&Command::nvidia_options, "-lineinfo")},
      {{"-maxrregcount", "--maxrregcount"}, one,
       [](Command& c, Text value) { c.nvidia_options.push_back(cat("-maxrregcount=", number(value))); }},
      {{"-Xptxas", "--ptxas-options"}, one, add_ptxas_options},
      {{"-res-usage", "--resource-usage"}, none, adds(&Command::nvidia_options, "-Xptxas=-v")},
      {{"-munsafe-fp-atomics"}, none, adds(&Command::amd_options, "-munsafe-fp-atomics")},
      {{"-mno-unsafe-fp-atomics"}, none, adds(&Command::amd_options, "-mno-unsafe-fp-atomics")},
      {{"-mcumode"}, none, adds(&Command::amd_options, "-mcumode")},
      {{"-mno-cumode"}, none, adds(&Command::amd_options, "-mno-cumode")},
  };
}

// What these allow or ask for is always so, or they are about parts of nvcc that cpcc does not have.
Options always_met() {
  return {
      {{"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", "-expt-extended-lambda", "--expt-extended-lambda",
        "-extended-lambda", "--extended-lambda", "-m64", "--m64", "-allow-unsupported-compiler",
        "--allow-unsupported-compiler", "-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets",
        "-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler",
        "-forward-unknown-to-host-linker", "--forward-unknown-to-host-linker", "-extra-device-vectorization",
        "--extra-device-vectorization", "-dlto", "--dlink-time-opt", "-no-compress", "--no-compress", "-restrict",
        "--restrict", "-err-no", "--display-error-number", "-no-err-no", "--no-display-error-number"},
       none, changes_nothing},
      {{"-Xcudafe", "-diag-suppress", "--diag-suppress", "-Xfatbin", "-compress-mode", "--compress-mode",
        "-cudadevrt", "--cudadevrt", "-split-compile", "--split-compile", "--rocm-path", "--hip-path", "--cuda-path"},
       one, changes_nothing},
  };
}

Options not_offered() {
  return {
      {{"-cuda", "--cuda", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir"}, none,
       refused("cpcc has no such output; -ptx, -cubin and -fatbin give device code")},
      {{"-m32", "--m32"}, none, refused("programs have 64 bits")},
      {{"-static"}, none, refused("libcp's libraries are shared ones")},
      {{"-Xnvlink", "--nvlink-options"}, one, refused("device code is not linked with nvlink")},
      {{"-fopenmp-targets"}, one, refused("OpenMP runs only on the host")},
  };
}
// clang-format on

}  // namespace

const std::vector<Option>& known_options() {
  static const Options all = [] {
    Options joined_parts;
    for (const Options& part :
         {goals(), for_source(), for_the_host(), for_devices(), always_met(), not_offered()})
      joined_parts.insert(joined_parts.end(), part.begin(), part.end());
    return joined_parts;
  }();
  return all;
}

std::string usage() {
  return R"(usage: cpcc [OPTION]... FILE...

Builds CUDA and HIP programs for every adapter of libcp. Use it in place of nvcc or hipcc.
CP_ADAPTER chooses the device when the program runs.

  -o FILE                the output
  -c, -dc                compile only; -dc leaves device code to be linked later
  -dlink, -lib, -shared  make a device-link object, an archive or a shared library
  -ptx, -cubin, -fatbin  write device code alone; -fatbin writes a bundle for all targets
  -E, -M, -MD            preprocess, or list the headers that a file needs
  --target T[,T...]      all targets to build for, such as host,sm_90,gfx942,pvc,opencl
                         (default: the host, this machine's GPUs, and what -arch names)
  --policy SPEC          a memory-access policy, such as gemv:w=stream
  --policy-file FILE     a file of policies
  -g, -G                 let gdb step through kernels on the host
  -fsanitize=address     report accesses out of bounds on the host
  -v, --dryrun           print the steps; --dryrun does not do them

It also takes nvcc's and hipcc's everyday options. docs/cpcc.md lists them.
)";
}

}  // namespace cp::cpcc
