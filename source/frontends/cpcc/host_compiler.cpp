#include "frontends/cpcc/host_compiler.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "frontends/cpcc/installation.hpp"
#include "support/clang.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace cp::cpcc {
namespace {

namespace fs = std::filesystem;

Strings clang_line() { return {find_clang().path(), "-fno-crash-diagnostics", "-Qunused-arguments"}; }

// A program that an option names by its path, or by its name on PATH.
std::string named_program(const std::string& name, const char* option) {
  const Strings paths = name.find('/') == name.npos ? on_path({name}) : Strings{fs::absolute(name)};
  return Tool(name, paths, cat(option, " names it")).path();
}

// As with nvcc, -ccbin may name the compiler's folder.
std::string chosen_compiler(const Command& command) {
  const std::string& name = command.host_compiler;
  const bool is_folder = name.find('/') != name.npos && fs::is_directory(name);
  return named_program(is_folder ? name + "/g++" : name, "-ccbin");
}

// Clang's OpenMP code runs only on LLVM's library, which runs GCC's too.
Tool openmp_library() {
  const fs::path llvm = fs::canonical(find_clang().path()).parent_path().parent_path();
  const Strings own{llvm / "lib", llvm / "lib/x86_64-unknown-linux-gnu",
                    llvm / "lib/aarch64-unknown-linux-gnu"};
  return {"libomp.so", in_folders(own + library_folders(), {"libomp.so"}),
          "-fopenmp needs clang's OpenMP library, which for clang-19 is in the package libomp-19-dev"};
}

// hipcc optimises unless it is told otherwise, and nvcc does not.
Strings level_option(const Command& command, Language language) {
  if (!command.level.empty()) return {command.level};
  return language == Language::hip && !command.debug && !command.device_debug ? Strings{"-O3"} : Strings{};
}

// The device pass has these too. They let clang take what nvcc and GCC take.
std::string shared_clang_options() { return cat('@', cuda_include_folder(), "/cp_device/clang_options.txt"); }

// Only clang's HIP mode has managed variables, so both languages are compiled in it. It wants a device target
// even for host code, and spirv64 is the one that needs no toolkit.
Strings offload_options(const Command& command, const Source& source) {
  const bool hip = source.language == Language::hip;
  return Strings{"-x",
                 "hip",
                 "--cuda-host-only",
                 "--offload=spirv64",
                 "-nogpuinc",
                 "-nogpulib",
                 shared_clang_options(),
                 hip ? "-D__CP_LANGUAGE_HIP__" : "-D__CP_LANGUAGE_CUDA__",
                 "-include",
                 cat(cuda_include_folder(), hip ? "/hip/hip_runtime.h" : "/cuda_runtime.h"),
                 "-Xclang",
                 "-cuid=" + hex(source.id)} +
         (command.relocatable ? Strings{"-fgpu-rdc"} : Strings{}) +
         (command.per_thread_stream ? Strings{"-fgpu-default-stream=per-thread"} : Strings{});
}

Strings own_headers() { return {"-isystem", cuda_include_folder(), "-isystem", include_folder()}; }

Strings run_path(const std::string& folder) { return {"-Xlinker", "-rpath", "-Xlinker", folder}; }

std::set<std::string> predefined_macros(const Strings& options) {
  const ProcessResult ended =
      run_process(clang_line() + options + Strings{"-w", "-dM", "-E", "-xc++", "/dev/null"});
  if (ended.status != 0) refuse(trim(ended.output));
  std::set<std::string> macros;
  constexpr std::string_view start = "#define ";
  for (const std::string_view line : split(ended.output, '\n')) {
    if (!line.starts_with(start)) continue;
    std::string macro(line.substr(start.size()));
    macros.insert(macro.replace(macro.find(' '), 1, "="));
  }
  return macros;
}

}  // namespace

Strings host_compile_line(const Command& command, const Source& source) {
  const bool offloads = has_device_code(source.language);
  Strings line = offloads || command.host_compiler.empty() ? clang_line() : Strings{chosen_compiler(command)};
  if (offloads) {
    line = line + offload_options(command, source);
  } else if (source.language != Language::assembly) {
    line = line + Strings{"-x", source.language == Language::c ? "c" : "c++"};
  }
  if (source.language == Language::cpp && command.host_compiler.empty())
    line.push_back(shared_clang_options());
  if (command.openmp) {
    openmp_library().path();
    line.emplace_back("-fopenmp");
  }
  if (command.shared) line.emplace_back("-fPIC");
  if (command.device_debug && !command.debug) line.emplace_back("-g");
  return line + own_headers() + source.options + level_option(command, source.language) +
         command.host_options + Strings{source.path};
}

Strings generated_compile_line() { return clang_line() + Strings{"-x", "c", "-fPIC", "-c"}; }

Strings host_link_line(const Command& command, const std::vector<Input>& inputs) {
  Strings line = command.host_compiler.empty() ? clang_line() + Strings{"--driver-mode=g++"}
                                               : Strings{chosen_compiler(command)};
  line = line + command.host_options + level_option(command, Language::cpp);
  if (command.shared) line.emplace_back("-shared");
  for (const std::string& folder : command.library_folders) line.push_back("-L" + folder);
  bool openmp = command.openmp;
  for (const auto& [kind, text] : inputs) {
    if (kind != Input::Kind::option && is_vendor_runtime(text)) continue;
    if (kind == Input::Kind::library && is_one_of(text, {"gomp", "omp"}) && openmp_library().found()) {
      openmp = true;
    } else {
      line.push_back(kind == Input::Kind::library ? "-l" + text : text);
    }
  }
  if (openmp) {
    const std::string library = openmp_library().path();
    line = line + Strings{library} + run_path(parent_folder(library));
  }
  const std::string folder = library_folder();
  line = line + Strings{"-L" + folder, "-Wl,--push-state,-Bdynamic,--as-needed"};
  if (command.with_runtime) line.push_back(folder + "/libcp_runtime_api.so");
  line = line + Strings{folder + "/libcp_loader.so", "-ldl", "-lrt", "-Wl,--pop-state", "-pthread"} +
         run_path(folder);
  return command.host_compiler.empty() ? line : line + Strings{"-lstdc++", "-lm"};
}

std::string archiver(const Command& command) {
  return command.archiver.empty() ? Tool("ar", on_path({"ar", "llvm-ar"}), "install binutils").path()
                                  : named_program(command.archiver, "-arbin");
}

bool includes_hip(const Source& source) {
  // An error here is reported when the file is compiled.
  const Strings line =
      clang_line() + own_headers() + source.options + Strings{"-w", "-M", "-MG", "-xc++", source.path};
  return run_process(line).output.find("/cp/cuda/hip/") != std::string::npos;
}

Strings macros_of_host_options(const Command& command) {
  Strings macros;
  // OpenMP 4.5, as with GCC. For later versions, omp.h needs the compiler to understand OpenMP.
  if (command.openmp) macros.emplace_back("-D_OPENMP=201511");
  Strings options = command.host_options;
  std::erase_if(options, [](const std::string& option) {
    return option == "-mllvm" || !(option.starts_with("-m") || option == "-pthread");
  });
  if (options.empty()) return macros;
  const std::set<std::string> usual = predefined_macros({});
  for (const std::string& macro : predefined_macros(options)) {
    if (!usual.contains(macro)) macros.push_back("-D" + macro);
  }
  return macros;
}

}  // namespace cp::cpcc
