// Checks and measures PTX lowering on a corpus, and on generated inputs of two sizes.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <set>

#include "policy/ptx/ptx.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace {

using namespace cp;
using namespace cp::policy;

constexpr const char* kUsage =
    "usage: cp-bench-ptx [--no-assemble] [--scaling] [--most-untraceable PERCENT] [FILE | FOLDER]...\n"
    "Prints a row for each PTX file or folder. --scaling compares generated inputs of two sizes.\n";

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Optional rules, as in a policy file.
std::vector<Rule> file_rules(const std::string& text) {
  std::vector<Rule> rules = parse_rules(text, "bench");
  for (Rule& rule : rules) rule.optional = true;
  return rules;
}

// A policy on every operand, which is the most work that a lowering can have.
std::vector<Rule> rules_for_all(const std::vector<Operand>& operands) {
  constexpr std::array kPolicies{"stream",         "keep",   "bypass_l1",
                                 "bypass_l1,keep", "cached", "stream,write_through"};
  std::set<std::string> paths;
  for (const Operand& operand : operands) paths.insert(operand.path);
  std::string text;
  size_t index = 0;
  for (const std::string& path : paths)
    text += cat("*:", path, '=', kPolicies[index++ % kPolicies.size()], ",best_effort\n");
  return file_rules(text);
}

struct Row {
  size_t files = 0;
  size_t bytes = 0;
  size_t kernels = 0;
  size_t assembled = 0;
  double seconds = 0;
  Census census;
};

void measure_file(const std::string& path, bool assemble, Row& row) {
  const std::string text = read_file(path);
  std::vector<policy::ptx::Module> modules{{path, text}};
  const policy::ptx::Outline outline = policy::ptx::outline(modules[0]);
  const std::vector<Rule> rules = rules_for_all(policy::ptx::survey(modules, {}, &row.census));

  Report report;
  for (const char* idle : {"", "*:0=none"}) {
    policy::ptx::lower(modules, file_rules(idle), outline.target, {}, report);
    if (modules[0].text != text) fail(CP_RESULT_ERROR_INTERNAL, path, " changed without a policy");
  }
  const double start = cpu_seconds();
  policy::ptx::lower(modules, rules, outline.target, {}, report);
  row.seconds += cpu_seconds() - start;
  row.files += 1;
  row.bytes += text.size();
  row.kernels += outline.kernels.size();
  if (!rules.empty() && report.entries.empty()) fail(CP_RESULT_ERROR_INTERNAL, "no policy reached ", path);
  if (!assemble || modules[0].text == text) return;

  const TemporaryFolder folder;
  write_file(folder / "lowered.ptx", modules[0].text);
  const ProcessResult result = run_process({CP_PTXAS, "-arch", outline.target, "--compile-only",
                                            folder / "lowered.ptx", "-o", folder / "lowered.o"});
  if (result.status != 0)
    fail(CP_RESULT_ERROR_BUILD_FAILED, path, " does not assemble once lowered:\n", result.output);
  row.assembled += 1;
}

// Returns the percentage of accesses with no origin.
double measure(const std::string& path, bool assemble) {
  Row row;
  if (is_file(path)) measure_file(path, assemble, row);
  for (const std::string& name : list_folder(path))
    if (name.ends_with(".ptx")) measure_file(cat(path, '/', name), assemble, row);
  const size_t accesses = row.census.one + row.census.several + row.census.none;
  if (accesses == 0) fail(CP_RESULT_ERROR_NOT_FOUND, path, " holds no PTX with a global access");
  const auto share = [&](size_t count) {
    return 100.0 * static_cast<double>(count) / static_cast<double>(accesses);
  };
  const double megabytes = static_cast<double>(row.bytes) / 1e6;
  std::printf("%-12s %5zu %7.1f %7zu %8zu %6.2f%% %6.2f%% %6.2f%% %9zu %6.0f\n",
              std::filesystem::path(path).filename().c_str(), row.files, megabytes, row.kernels, accesses,
              share(row.census.one), share(row.census.several), share(row.census.none), row.assembled,
              megabytes / row.seconds);
  return share(row.census.none);
}

// Kernels made of loops that walk two operands, with fresh and reused registers.
std::string generate(size_t kernels, size_t loops) {
  std::string text = ".version 8.0\n.target sm_90\n.address_size 64\n";
  for (size_t kernel = 0; kernel < kernels; ++kernel) {
    text +=
        cat(".visible .entry k", kernel,
            "(.param .u64 in, .param .u64 out, .param .u64 count)\n{\n\t.reg .pred %p;\n\t.reg .b32 %r<",
            3 * loops, ">;\n\t.reg .b64 %in, %out, %count, %rd<", 3 * loops,
            ">;\n\tld.param.u64 %in, [in];\n\tld.param.u64 %out, [out];\n\tld.param.u64 %count, [count];\n");
    for (size_t n = 0; n < 3 * loops; n += 3)
      text += cat("\tmov.u64 \t%rd", n, ", 0;\n$L__BB", n, ":\n\tshl.b64 \t%rd", n + 1, ", %rd", n,
                  ", 2;\n\tadd.s64 \t%rd", n + 2, ", %in, %rd", n + 1, ";\n\tld.global.u32 \t%r", n, ", [%rd",
                  n + 2, "];\n\tmul.lo.s32 \t%r", n + 1, ", %r", n, ", 3;\n\txor.b32 \t%r", n + 2, ", %r",
                  n + 1, ", %r", n, ";\n\tst.global.u32 \t[%out], %r", n + 2,
                  ";\n\tadd.s64 \t%out, %out, 4;\n\tadd.s64 \t%rd", n, ", %rd", n,
                  ", 1;\n\tsetp.lt.s64 \t%p, %rd", n, ", %count;\n\t@%p bra \t$L__BB", n, ";\n");
    text += "\tret;\n}\n";
  }
  return text;
}

struct Cost {
  double megabytes = 0;
  double seconds = 0;
  double peak = 0;  // In MB.
};

// In a process of its own, so that the peak of memory is this input's alone.
Cost lower_once(size_t kernels, size_t loops) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail(CP_RESULT_ERROR_SYSTEM, "pipe: ", system_message(errno));
  const FileDescriptor reader(ends[0]);
  FileDescriptor writer(ends[1]);
  const pid_t child = fork();
  if (child < 0) fail(CP_RESULT_ERROR_SYSTEM, "fork: ", system_message(errno));
  if (child == 0) {
    std::vector<policy::ptx::Module> modules(1);
    modules[0] = {"generated", generate(kernels, loops)};
    Cost cost{static_cast<double>(modules[0].text.size()) / 1e6, -cpu_seconds()};
    Report report;
    policy::ptx::lower(modules, parse_rules("*:0=stream", "bench"), "sm_90", {}, report);
    cost.seconds += cpu_seconds();
    if (report.entries.size() == kernels * loops)
      writer.write_all({reinterpret_cast<char*>(&cost), sizeof cost}, "pipe");
    _exit(0);
  }
  writer.close();
  const std::string bytes = reader.read_all("pipe");
  rusage usage{};
  if (wait4(child, nullptr, 0, &usage) < 0 || bytes.size() != sizeof(Cost))
    fail(CP_RESULT_ERROR_INTERNAL, "the generated input was not lowered whole");
  Cost cost;
  bytes.copy(reinterpret_cast<char*>(&cost), sizeof cost);
  cost.peak = static_cast<double>(usage.ru_maxrss) / 1e3;
  return cost;
}

void compare_sizes(const char* name, size_t kernels, size_t loops) {
  constexpr int kRounds = 15;
  std::array<Cost, 2> best;
  for (int round = 0; round < kRounds; ++round) {
    const std::array costs{lower_once(kernels, loops),
                           kernels > 1 ? lower_once(10 * kernels, loops) : lower_once(1, 10 * loops)};
    for (size_t size = 0; size < 2; ++size)
      if (round == 0 || costs[size].seconds < best[size].seconds) best[size] = costs[size];
  }
  const auto& [small, large] = best;
  std::printf(
      "%-12s %.1f MB at %.0f MB/s; %.1fx the input takes %.1fx the time and %.1fx the memory (%.0f MB)\n",
      name, small.megabytes, small.megabytes / small.seconds, large.megabytes / small.megabytes,
      large.seconds / small.seconds, large.peak / small.peak, large.peak);
}

int run(const std::vector<std::string>& arguments) {
  bool assemble = true;
  bool scaling = false;
  double most_untraceable = 100;
  std::vector<std::string> paths;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    if (argument == "--no-assemble") {
      assemble = false;
    } else if (argument == "--scaling") {
      scaling = true;
    } else if (argument == "--most-untraceable" && index + 1 < arguments.size() &&
               parse_number(arguments[index + 1])) {
      most_untraceable = static_cast<double>(*parse_number(arguments[++index]));
    } else {
      paths.push_back(argument);
    }
  }
  if ((paths.empty() && !scaling) ||
      std::ranges::any_of(paths, [](auto& path) { return path.starts_with('-'); })) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  if (scaling) {
    compare_sizes("many kernels", 500, 20);
    compare_sizes("one kernel", 1, 10000);
  }
  if (!paths.empty())
    std::puts("corpus       files      MB kernels accesses     one several    none assembled   MB/s");
  for (const std::string& path : paths)
    if (measure(path, assemble) > most_untraceable)
      fail(CP_RESULT_ERROR_INTERNAL, "too many accesses in ", path, " have no origin");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cp-bench-ptx: %s\n", error.what());
    return 1;
  }
}
