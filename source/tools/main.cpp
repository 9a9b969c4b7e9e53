// cpctl's command line and exit status.
#include <CLI/CLI.hpp>
#include <cp/cp.hpp>
#include <iostream>

#include "support/error.hpp"
#include "support/signals.hpp"
#include "tools/commands.hpp"
#include "tools/status.hpp"

namespace cp::tools {
namespace {

// An option that may be repeated and takes one value each time, so that files can follow it.
CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                      const std::string& type, const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

void add_source(CLI::App& app, SourceOptions& source) {
  app.add_option("files", source.files, "Source, PTX, LLVM IR, binaries or bundles; several are linked")
      ->required()
      ->type_name("FILE");
  add_list(app, "-D", source.defines, "NAME[=VALUE]", "Define a macro");
  add_list(app, "-I", source.includes, "FOLDER", "Look for headers there");
  add_list(app, "--option", source.options, "OPTION", "Another build option, as in --option=-lineinfo");
  add_list(app, "--policy", source.policies, "SPEC", "A policy, such as gemm:1=stream");
  add_list(app, "--policy-file", source.policy_files, "FILE", "A file of policies, one a line");
  app.add_flag("--no-cache", source.no_cache, "Neither read nor write the disk cache");
}

void add_workload(CLI::App& app, WorkloadOptions& workload) {
  add_source(app, workload.source);
  app.add_option("--device", workload.device, "Its number in `cpctl devices`; the best one is 0");
  app.add_option("--kernel", workload.kernel, "Needed if there are several, or for a template: fill<float,3>")
      ->type_name("NAME");
  app.add_option("--grid", workload.grid, "In blocks; 1 if left out")->type_name("X[,Y[,Z]]");
  app.add_option("--block", workload.block, "In threads; 1 if left out")->type_name("X[,Y[,Z]]");
  app.add_option("--shared", workload.shared, "Dynamic shared memory")->type_name("BYTES");
  add_list(app, "--arg", workload.arguments, "VALUE", "The kernel's next argument");
  add_list(app, "--variable", workload.variables, "NAME=VALUE", "Set a global variable before the launch");
  app.footer(
      "Values:\n"
      "  i32:7  f32:0.5  null     a scalar; the types are i8 to i64, u8 to u64, f32 and f64\n"
      "  f32[1024]                a buffer of zeros; K, M and G are powers of 1024\n"
      "  f32[4M]:1.5              every element the same\n"
      "  i32[]:1,2,3              these elements\n"
      "  u32[1K]:iota             0, 1, 2 and so on\n"
      "  u32[1K]:random[:LO:HI]   the same on every run; HI is excluded\n"
      "  f32[]:file:PATH          a NumPy .npy file's elements, or any other file's bytes");
}

void add_build(CLI::App& cpctl, BuildCommand& command) {
  CLI::App& app = *cpctl.add_subcommand("build", "Build for targets, with no hardware, and print the report");
  add_source(app, command.source);
  add_list(app, "--target", command.targets, "T[,T...]", "Such as sm_90 or host")->required();
  add_list(app, "--kernel", command.source.kernels, "NAME", "Instantiate a template, as in fill<float,3>");
  add_list(app, "--variant", command.variants, "NAME=SPEC", "A policy of the kernel's clone NAME");
  app.add_option("--emit", command.emit, "What to write; binary if left out")
      ->check(CLI::IsMember({"binary", "bundle", "lowered", "asm"}));
  app.add_option("-o,--output", command.output, "Where to write it; - is standard output")->type_name("OUT");
  app.add_flag("--json", command.json, "Print the report as JSON");
  app.callback([&] { build(command); });
}

void add_run(CLI::App& cpctl, RunCommand& command) {
  CLI::App& app = *cpctl.add_subcommand("run", "Run one kernel");
  add_workload(app, command.workload);
  add_list(app, "--print", command.prints, "WHAT[=TYPE]",
           "Print an argument (from 0) or @variable afterwards");
  add_list(app, "--save", command.saves, "WHAT=FILE", "Write its bytes to a file, or an array to FILE.npy");
  app.add_option("--time", command.timed_runs, "Then time this many runs")
      ->check(CLI::Range(1, 1000000).description(""))
      ->type_name("RUNS");
  app.callback([&] { run(command); });
}

// The options that both forms of `tune` have. Returns that of the time limit.
CLI::Option* add_search(CLI::App& app, TuneCommand& command, const std::string& usual_gain,
                        const std::string& limit_help) {
  const CLI::Validator positive = CLI::Range(1e-6, 1e6).description("");
  app.add_option("-o,--output", command.output, "Write a policy file, or add to one")->type_name("FILE");
  add_list(app, "--choice", command.choices, "FLAGS", "What to try on each operand, in place of the usual");
  app.add_option("--min-gain", command.min_gain_percent,
                 cat("The least gain worth a policy; ", usual_gain, " if left out"))
      ->check(positive)
      ->type_name("PERCENT");
  return app.add_option("--max-seconds", command.max_seconds, limit_help)->check(positive);
}

void add_tune(CLI::App& cpctl, TuneCommand& command) {
  CLI::App& app =
      *cpctl.add_subcommand("tune", "Search for the fastest policies of a kernel, or of a program");
  add_workload(app, command.workload);
  app.footer(app.get_footer() + "\n\nFor an NVIDIA program that is already built, see: cpctl tune --help --");
  CLI::Option* limit = add_search(app, command, "1", "Try nothing new after this long; 6 if left out");
  app.add_option("--tolerance", command.tolerance,
                 "How far a float may be from the unmodified run's, as a fraction of its buffer's largest; "
                 "learnt from unmodified runs if left out")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("FRACTION");
  app.add_flag("--cold", command.cold, "Keep only policies that also gain from a cold cache");
  app.add_flag("--exhaustive", command.exhaustive, "Try every combination")->excludes(limit);
  app.add_flag("--repeatable", command.repeatable,
               "The kernel may run on its own output: time it back to back");
  app.add_flag("--no-check", command.unchecked, "Do not compare outputs, as when they vary from run to run");
  app.add_flag("--json", command.json, "Print every candidate as JSON");
  app.callback([&] { tune(command); });
}

void require_program(const std::string& subcommand, const Strings& program) {
  if (program.empty())
    throw UsageError(cat("name the program after --, as in: cpctl ", subcommand, " -- ./app"));
}

void add_tune_program(CLI::App& cpctl, TuneCommand& command, const Strings& program) {
  CLI::App& app = *cpctl.add_subcommand("tune", "Search for the fastest policies of an NVIDIA program");
  add_search(app, command, "2 plus what exec costs",
             "Take about this long at most; 55, or as long as 25 runs, if left out");
  app.footer("The program and its arguments follow --. It is run several times.");
  app.callback([&] {
    require_program("tune", program);
    tune_program(command, program);
  });
}

void add_exec(CLI::App& cpctl, ExecCommand& command, const Strings& program, int& status) {
  CLI::App& app = *cpctl.add_subcommand("exec", "Run an NVIDIA program, as it was built, with policies");
  add_list(app, "--policy", command.policies, "SPEC", "A policy, such as gemm:1=stream");
  add_list(app, "--policy-file", command.policy_files, "FILE", "A file of policies, one a line");
  app.add_option("--report", command.report,
                 "Write what was applied and what matched nothing; - is standard error")
      ->type_name("FILE");
  app.footer("The program and its arguments follow --.");
  app.callback([&] {
    require_program("exec", program);
    status = exec(command, program);
  });
}

int dispatch(int argc, char** argv) {
  // For `exec` and `tune`, what follows -- is a program's command line.
  char** const end = argv + argc;
  char** const dashes =
      argc > 1 && is_one_of(argv[1], {"exec", "tune"}) ? std::find(argv, end, std::string_view("--")) : end;
  const Strings program(dashes == end ? end : dashes + 1, end);
  int status = exit_done;

  CLI::App cpctl("Builds, runs and tunes kernels through libcp.", "cpctl");
  cpctl.require_subcommand(0, 1);
  const char* version = nullptr;
  check(cpGetVersion(&version));
  cpctl.set_version_flag("--version", cat("cpctl ", version));

  bool json = false;
  cpctl.add_subcommand("devices", "List devices, their capabilities, and why an adapter did not load")
      ->callback([&] { list_devices(json); })
      ->add_flag("--json", json, "Print JSON");
  BuildCommand build_command;
  add_build(cpctl, build_command);
  RunCommand run_command;
  add_run(cpctl, run_command);
  TuneCommand tune_command;
  dashes == end ? add_tune(cpctl, tune_command) : add_tune_program(cpctl, tune_command, program);
  ExecCommand exec_command;
  add_exec(cpctl, exec_command, program, status);
  CLI::App& cache = *cpctl.add_subcommand("cache", "Show or clear the disk cache")->require_subcommand(1);
  cache.add_subcommand("info", "Show where it is and how full")
      ->callback([&] { show_cache(json); })
      ->add_flag("--json", json, "Print JSON");
  cache.add_subcommand("clear", "Remove its entries")->callback(clear_cache);

  try {
    cpctl.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return cpctl.exit(error) == 0 ? exit_done : exit_bad_usage;
  }
  if (cpctl.get_subcommands().empty()) {
    std::cerr << cpctl.help();
    return exit_bad_usage;
  }
  if (!std::cout.flush()) fail(CP_RESULT_ERROR_SYSTEM, "cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace cp::tools

int main(int argc, char** argv) {
  try {
    cp::finish_if_signalled(argc, argv);
    return cp::tools::dispatch(argc, argv);
  } catch (const std::exception&) {
    return cp::tools::complain();
  }
}
