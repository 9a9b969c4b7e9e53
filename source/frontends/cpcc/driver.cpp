#include "frontends/cpcc/driver.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <list>

#include "frontends/cpcc/dependencies.hpp"
#include "frontends/cpcc/embedding.hpp"
#include "frontends/cpcc/host_compiler.hpp"
#include "frontends/cpcc/installation.hpp"
#include "frontends/cpcc/linker.hpp"
#include "support/pending_file.hpp"

namespace cp::cpcc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view standard_output = "-";

struct Output {
  std::string path;
  std::string bytes;
  unsigned mode = 0666;
};

// A source, and what is made of it.
struct Unit {
  Source source;
  size_t input = 0;    // Its place among the command's inputs.
  std::string object;  // A temporary file.
  Output output;       // If the goal is one for each source.
  Output rule;         // Under -MD.
};

class Driver {
 public:
  explicit Driver(const Command& command) : command_(command), steps_(command), device_(command, steps_) {}

  std::string run() {
    plan();
    steps_.for_each(units_.size(), [&](size_t index) { translate(units_[index]); });
    if (joins_inputs()) whole_.bytes = join_inputs();
    device_.check_policies();
    if (!command_.dry_run) write_outputs();
    return whole_.path;
  }

 private:
  bool joins_inputs() const { return command_.goal < Goal::object; }

  std::string in_output_folder(const std::string& name) const {
    return fs::path(command_.output_folder) / name;
  }

  std::string output_path(const std::string& stem) const {
    if (command_.goal == Goal::dependencies && !command_.dependencies.file.empty())
      return command_.dependencies.file;
    if (!command_.output.empty()) return command_.output;
    switch (command_.goal) {
      case Goal::link:
        return in_output_folder("a.out");
      case Goal::archive:
        return in_output_folder("a.a");
      case Goal::device_link:
        return in_output_folder("a_dlink.o");
      case Goal::object:
        return in_output_folder(stem + ".o");
      case Goal::ptx:
        return in_output_folder(stem + ".ptx");
      case Goal::cubin:
        return in_output_folder(stem + ".cubin");
      case Goal::bundle:
        return in_output_folder(stem + ".fatbin");
      default:
        return std::string(standard_output);
    }
  }

  // Finds the sources and names every output, so that mistakes show before anything is compiled.
  void plan() {
    if (std::ranges::count(command_.inputs, Input::Kind::file, &Input::kind) == 0)
      refuse("there is no input file; cpcc --help shows how to use it");
    if (command_.run && (command_.goal != Goal::link || command_.shared)) refuse("-run needs an executable");
    if (joins_inputs()) whole_ = {output_path(""), "", command_.goal == Goal::link ? 0777U : 0666U};
    for (size_t index = 0; index < command_.inputs.size(); ++index) {
      if (command_.inputs[index].kind == Input::Kind::file) add_file(index);
    }
    if (!joins_inputs() && units_.empty()) refuse("there is no source file to compile");
    std::set<fs::path> written;
    for (const Output* output : outputs()) {
      if (output->path != standard_output) check_output(output->path, written);
    }
  }

  void add_file(size_t index) {
    const std::string& path = command_.inputs[index].text;
    std::optional<Source> source = describe_source(command_, path);
    if (!source) {
      if (!joins_inputs()) return steps_.warn(path + " is not used, since nothing is linked");
      if (!is_file(path) && !is_vendor_runtime(path) && !command_.dry_run)
        refuse("there is no file '", path, "'");
      return;
    }
    if (command_.goal >= Goal::ptx && command_.goal <= Goal::bundle && !has_device_code(source->language))
      refuse(path, " is host code; if it has kernels, add -x cu or -x hip");
    Unit& unit = units_.emplace_back(Unit{std::move(*source), index});
    unit.object = steps_.temporary(unit.source.stem() + ".o");
    if (!joins_inputs()) unit.output.path = output_path(unit.source.stem());
    if (!command_.dependencies.while_compiling || command_.goal >= Goal::preprocess) return;
    const fs::path beside = joins_inputs() ? in_output_folder(unit.source.stem() + ".o") : unit.output.path;
    const std::string& named = command_.dependencies.file;
    unit.rule.path = named.empty() ? fs::path(beside).replace_extension(".d").string() : named;
  }

  void check_output(const std::string& path, std::set<fs::path>& written) const {
    for (const auto& [kind, text] : command_.inputs) {
      std::error_code absent;
      if (kind == Input::Kind::file && fs::equivalent(path, text, absent))
        refuse("the output ", path, " would overwrite an input");
    }
    if (!written.insert(fs::weakly_canonical(fs::absolute(path))).second)
      refuse("several files would be written to ", path, "; compile one source at a time");
    if (!command_.dry_run && !fs::is_directory(parent_folder(path)))
      refuse("cannot write '", path, "': there is no folder ", parent_folder(path));
  }

  std::vector<const Output*> outputs() const {
    std::vector<const Output*> all;
    for (const Unit& unit : units_) all.insert(all.end(), {&unit.rule, &unit.output});
    all.push_back(&whole_);
    std::erase_if(all, [](const Output* output) { return output->path.empty(); });
    return all;
  }

  void run_host_compiler(const Source& source, const Strings& options) {
    steps_.run(host_compile_line(command_, source) + options, source.path + " does not compile");
  }

  void translate(Unit& unit) {
    const Source& source = unit.source;
    const std::string listing = steps_.temporary("headers");
    const auto rule_for = [&](const std::string& output) {
      const std::string listed = is_file(listing) ? read_file(listing) : "";
      return dependency_rule(command_, source, output, listed, steps_.temporary_folder());
    };
    const bool has_rule = !unit.rule.path.empty();
    if (command_.goal == Goal::dependencies) {
      run_host_compiler(source, listing_options(command_, false, listing));
      unit.output.bytes = rule_for(in_output_folder(source.stem() + ".o"));
    } else if (command_.goal == Goal::preprocess) {
      run_host_compiler(source, {"-E", "-o", unit.object});
      unit.output.bytes = steps_.result(unit.object);
    } else if (command_.goal > Goal::object) {
      unit.output.bytes = device_.compile(source).bytes;
      if (has_rule) run_host_compiler(source, listing_options(command_, false, listing));
    } else {
      host_compile_line(command_, source);  // It fails at once if a tool is missing.
      Strings options = has_rule ? listing_options(command_, true, listing) : Strings();
      if (has_device_code(source.language))
        options = options + embedding_options(command_, source, device_.compile(source), steps_);
      // Files that go with an object, such as those of --coverage, belong beside the output.
      const std::string beside = parent_folder(joins_inputs() ? whole_.path : unit.output.path);
      run_host_compiler(source, options + Strings{"-dumpdir", beside + '/', "-c", "-o", unit.object});
      if (!joins_inputs()) unit.output.bytes = steps_.result(unit.object);
    }
    if (has_rule) unit.rule.bytes = rule_for(joins_inputs() ? whole_.path : unit.output.path);
  }

  std::string join_inputs() {
    std::vector<Input> inputs = command_.inputs;
    for (const Unit& unit : units_) inputs[unit.input].text = unit.object;
    Linker linker(command_, steps_, device_, std::move(inputs));
    return command_.goal == Goal::archive       ? linker.archive()
           : command_.goal == Goal::device_link ? linker.link_device_code()
                                                : linker.link();
  }

  void write_outputs() const {
    std::list<PendingFile> files;
    for (const Output* output : outputs()) {
      if (output->path != standard_output) {
        files.emplace_back(output->path, output->bytes, output->mode);
      } else if (!(std::cout << output->bytes << std::flush)) {
        fail(CP_RESULT_ERROR_SYSTEM, "cannot write to standard output");
      }
    }
    for (PendingFile& file : files) file.commit();
  }

  const Command& command_;
  Steps steps_;
  DeviceCompiler device_;
  std::vector<Unit> units_;
  Output whole_;  // If the goal is one for all inputs.
};

}  // namespace

std::string build(const Command& command) { return Driver(command).run(); }

}  // namespace cp::cpcc
