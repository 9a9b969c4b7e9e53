#include "frontends/cpcc/linker.hpp"

#include <algorithm>

#include "frontends/cpcc/host_compiler.hpp"
#include "frontends/cpcc/installation.hpp"
#include "frontends/cpcc/outline.hpp"
#include "support/library.hpp"
#include "support/tool.hpp"

namespace cp::cpcc {
namespace {

// The pieces in these files, each once, that are not among `known` and have had no device link.
std::vector<Piece> pieces_in(const Strings& files, const std::vector<Piece>& known = {}) {
  std::vector<Piece> pieces;
  std::set<uint64_t> seen;
  std::set<uint64_t> linked;
  for (const Piece& piece : known) seen.insert(piece.id);
  for (const std::string& file : files) {
    Relocatables found = find_relocatables(file);
    linked.merge(found.linked);
    for (Piece& piece : found.pieces) {
      if (seen.insert(piece.id).second) pieces.push_back(std::move(piece));
    }
  }
  std::erase_if(pieces, [&](const Piece& piece) { return linked.contains(piece.id); });
  return pieces;
}

// The plain name in the first quotation of a linker's message: `scale` for 'maths::scale<float>(float)'.
std::string quoted_name(std::string_view message) {
  const std::vector<std::string_view> parts = split(message, '\'');
  if (parts.size() < 3) return {};
  const std::string_view name = parts[1].substr(0, parts[1].find_first_of("(<["));
  const size_t start = name.find_last_of(" :");
  return std::string(name.substr(start == name.npos ? 0 : start + 1));
}

}  // namespace

Strings Linker::files(bool only_archives) const {
  Strings found;
  for (const auto& [kind, text] : inputs_) {
    if (kind == Input::Kind::option || is_vendor_runtime(text)) continue;
    if (kind == Input::Kind::file) {
      if (text.ends_with(".a") || (!only_archives && !is_shared_library(text))) found.push_back(text);
      continue;
    }
    const Strings paths = in_folders(command_.library_folders + search_path("LIBRARY_PATH"),
                                     {text.starts_with(':') ? text.substr(1) : cat("lib", text, ".a")});
    if (const auto path = std::ranges::find_if(paths, is_file); path != paths.end()) found.push_back(*path);
  }
  return found;
}

// Those of --target, or else those that every piece was compiled for.
Strings Linker::targets_of(const std::vector<Piece>& pieces) {
  Strings targets;
  if (command_.targets.empty()) {
    for (const Piece& piece : pieces) targets = targets + piece.code.targets;
  } else {
    for (const Target& target : choose_targets(command_, steps_)) targets.push_back(target.name);
  }
  Strings common;
  for (const std::string& target : targets) {
    const auto lacking = std::ranges::find_if(
        pieces, [&](const Piece& piece) { return !std::ranges::count(piece.code.targets, target); });
    if (lacking == pieces.end()) {
      if (!std::ranges::count(common, target)) common.push_back(target);
      continue;
    }
    const std::string cause = cat(lacking->name, " was compiled only for ", join(lacking->code.targets));
    if (!command_.targets.empty()) refuse("cannot link for ", target, ": ", cause);
    steps_.warn(cat("not linking for ", target, ": ", cause));
  }
  if (common.empty()) refuse("the device code has no target in common; compile every file for the same ones");
  return common;
}

// The host's linker leaves out an archive's member that only device code needs. So when a name is missing,
// the `spare` pieces that mention it join the link.
std::string Linker::link_for(const std::string& target, std::vector<Piece> pieces, std::vector<Piece> spare) {
  for (;;) {
    std::vector<Image> images;
    images.reserve(pieces.size());
    for (const Piece& piece : pieces)
      images.push_back(Image::from_code(piece.code.bytes, piece.name, CP_FORMAT_BUNDLE));
    try {
      return device_.link(images, target);
    } catch (const Exception& failure) {
      const std::string name = quoted_name(failure.what());
      const auto needed = std::ranges::stable_partition(
          spare, [&](const Piece& piece) { return piece.code.bytes.find(name) == std::string::npos; });
      if (needed.empty()) fail(failure.result(), "the device code does not link: ", message_of(failure));
      pieces.insert(pieces.end(), needed.begin(), needed.end());
      spare.erase(needed.begin(), needed.end());
    }
  }
}

// Returns the object's path. With no pieces it is empty, as a Makefile that always has -dlink needs.
std::string Linker::linked_object(const std::vector<Piece>& pieces, const std::vector<Piece>& spare) {
  std::string text;
  Strings outline;
  if (!pieces.empty()) {
    const Strings targets = targets_of(pieces);
    Strings bundles(targets.size());
    steps_.for_each(targets.size(),
                    [&](size_t index) { bundles[index] = link_for(targets[index], pieces, spare); });
    std::vector<uint64_t> ids;
    ids.reserve(pieces.size());
    for (const Piece& piece : pieces) ids.push_back(piece.id);
    text = linked_code_source(join(bundles, ""), ids, steps_);
    outline = outline_options({join(bundles, ""), targets}, steps_);
  }
  const std::string source = steps_.temporary("device-link.c");
  std::string object = steps_.temporary("device-link.o");
  write_file(source, text);
  steps_.run(generated_compile_line() + outline + Strings{"-o", object, source},
             "the linked device code cannot be embedded");
  return object;
}

std::string Linker::link_host_code(const std::vector<Input>& more) {
  std::vector<Input> inputs = inputs_;
  inputs.insert(inputs.end(), more.begin(), more.end());
  std::string output = steps_.temporary("linked");
  steps_.run(host_link_line(command_, inputs) + Strings{"-o", output}, "the program does not link");
  return output;
}

// Only the linker knows which members of archives it takes, so a first link finds the pieces.
std::string Linker::link() {
  const std::string first = link_host_code({});
  if (command_.dry_run || !command_.links_device_code) return steps_.result(first);
  const std::vector<Piece> pieces = pieces_in({first});
  if (pieces.empty()) return steps_.result(first);
  const std::string object = linked_object(pieces, pieces_in(files(true), pieces));
  return steps_.result(link_host_code({{Input::Kind::file, object}}));
}

// The host link comes later and may take any member of an archive, so all are linked.
std::string Linker::link_device_code() {
  return steps_.result(linked_object(command_.dry_run ? std::vector<Piece>() : pieces_in(files(false)), {}));
}

std::string Linker::archive() {
  const std::string output = steps_.temporary("archive.a");
  Strings line = Strings{archiver(command_), "qcs"} + command_.archive_options + Strings{output};
  for (const auto& [kind, text] : inputs_) {
    if (kind != Input::Kind::file) continue;
    if (text.ends_with(".a")) refuse("-lib takes sources and objects, and ", text, " is an archive");
    line.push_back(text);
  }
  steps_.run(line, "the archive cannot be made");
  return steps_.result(output);
}

}  // namespace cp::cpcc
