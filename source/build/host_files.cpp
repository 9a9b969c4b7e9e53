// Each compiler has a section for device code, and the linker joins those of its inputs end to end.
#include "build/host_files.hpp"

#include <algorithm>
#include <set>

#include "build/bundle.hpp"
#include "frontends/embedding/embedded_code.hpp"
#include "frontends/embedding/relocatable_record.hpp"
#include "support/archive.hpp"
#include "support/elf.hpp"
#include "support/limits.hpp"

namespace cp::build {
namespace {

constexpr std::string_view new_driver_section = ".llvm.offloading";

// How the names of pieces end, in an archive that libcp wrote.
constexpr std::string_view whole_suffix = ".cp-code";
constexpr std::string_view relocatable_suffix = ".cp-relocatable";

bool is_for_a_cpu(std::string_view file) {
  if (!file.starts_with(ELFMAG) || file.size() < sizeof(Elf64_Ehdr)) return false;
  const auto machine = Bytes(file, "").at<Elf64_Ehdr>(0).e_machine;
  return machine == EM_X86_64 || machine == EM_AARCH64 || machine == EM_PPC64;
}

bool holds_containers(std::string_view section) {
  return is_one_of(section, {".nv_fatbin", "__nv_relfatbin", ".hip_fatbin"});
}

// With -fgpu-rdc, clang gives each target's code a section, named after the bundle's mark and the entry's id.
bool holds_bundle_entry(std::string_view section) { return section.starts_with(offload_bundle_magic); }

bool holds_device_code(const Elf::Section& section) {
  return holds_containers(section.name) || holds_bundle_entry(section.name) ||
         is_one_of(section.name, {RelocatableRecord::section, new_driver_section});
}

// These give the size of the container that `rest` starts with.

uint64_t fatbin_size(Bytes rest) {
  const auto header = rest.at<uint16_t>(6);
  if (header < 16) rest.refuse("is damaged: a fatbin's header is too short");
  return header + rest.part(header, rest.at<uint64_t>(8)).size();
}

uint64_t offload_bundle_size(Bytes rest) {
  uint64_t at = offload_bundle_magic.size() + 8;
  uint64_t end = 0;
  for (auto left = rest.at<uint64_t>(offload_bundle_magic.size()); left > 0; --left) {
    const auto offset = rest.at<uint64_t>(at);
    end = std::max(end, offset + rest.part(offset, rest.at<uint64_t>(at + 8)).size());
    at += 24 + rest.part(at + 24, rest.at<uint64_t>(at + 16)).size();
  }
  return std::max(at, end);
}

uint64_t compressed_bundle_size(Bytes rest) {
  const auto version = rest.at<uint16_t>(4);
  if (version > 1) return std::max<uint64_t>(8, version == 2 ? rest.at<uint32_t>(8) : rest.at<uint64_t>(8));
  // Version 1 does not give it, so the bundle ends where the next begins.
  return std::min(rest.view().find(rest.view().substr(0, 8), 8), rest.size());
}

std::string offload_bundle_of(const std::vector<ArchiveMember>& entries) {
  const auto number = [](uint64_t value) { return std::string(reinterpret_cast<const char*>(&value), 8); };
  std::string bundle = cat(offload_bundle_magic, number(entries.size()));
  uint64_t offset = bundle.size();
  for (const auto& [id, code] : entries) offset += 24 + id.size();
  for (const auto& [id, code] : entries) {
    bundle += cat(number(offset), number(code.size()), number(id.size()), id);
    offset += code.size();
  }
  for (const auto& [id, code] : entries) bundle += code;
  return bundle;
}

class Collector {
 public:
  explicit Collector(const Unit& unit) : file_(unit.code, unit.name), visit_(file_) {
    if (unit.code.starts_with(ELFMAG)) {
      read_elf(file_, "");
    } else {
      for (const auto& [name, contents] : read_archive(file_)) read_member(name, contents, unit.name);
    }
    // cpcc's device link stands for the pieces that it was made of.
    for (const RelocatableRecord& record : records_) {
      if (!linked_.contains(record.ids[0])) add(record.name, record.bundle, true);
    }
    if (archive.empty()) file_.refuse("has no device code");
  }

  std::string archive;

 private:
  void add(std::string_view name, std::string_view code, bool relocatable) {
    if (++count_ > parts_limit) file_.refuse("is over the limit of ", parts_limit, " pieces of device code");
    image_limit.check(archive.size() + code.size(), "the device code of one file");
    add_piece(archive, name, code, relocatable);
  }

  void read_member(std::string_view name, std::string_view contents, const std::string& file) {
    for (const std::string_view suffix : {whole_suffix, relocatable_suffix}) {
      if (name.ends_with(suffix))
        return add(name.substr(0, name.size() - suffix.size()), contents, suffix == relocatable_suffix);
    }
    const std::string label = cat(file, '(', name, ')');
    const Bytes member(contents, label);
    if (contents.starts_with(archive_magic))
      member.refuse("is an archive inside an archive; take it out with ar");
    if (contents.starts_with("BC\xC0\xDE"))
      member.refuse(
          "is LLVM bitcode, whose device code libcp cannot read; compile it without -flto, or link it");
    if (is_for_a_cpu(contents)) read_elf(member, name);
  }

  void read_elf(Bytes file, std::string_view member) {
    const Elf elf(file);
    std::vector<Piece> pieces;
    std::vector<ArchiveMember> entries;
    for (const Elf::Section& section : elf.sections()) {
      if (!holds_device_code(section)) continue;
      const Bytes contents = visit_(elf.contents(section));
      if (section.name == new_driver_section) {
        file.refuse(
            "has unlinked device code in the form of clang's --offload-new-driver, which libcp cannot "
            "read; give the library or executable that it is linked into");
      } else if (section.name == RelocatableRecord::section) {
        read_records(contents);
      } else if (holds_bundle_entry(section.name)) {
        entries.push_back({section.name.substr(offload_bundle_magic.size()), contents.view()});
      } else {
        read_containers(contents, section.name == "__nv_relfatbin", pieces);
      }
    }
    if (!entries.empty()) pieces.push_back({{.code = offload_bundle_of(entries)}, true});
    for (size_t i = 0; i < pieces.size(); ++i) {
      const std::string name = pieces.size() == 1 ? std::string(member) : cat(member, '#', i + 1);
      add(name, pieces[i].unit.code, pieces[i].relocatable);
    }
  }

  void read_containers(Bytes section, bool relocatable, std::vector<Piece>& pieces) const {
    const std::string_view bytes = section.view();
    const std::string_view embedded_mark(EmbeddedCode::expected_mark.data(),
                                         EmbeddedCode::expected_mark.size());
    // Zeros pad each container to the alignment of the next.
    for (size_t at = bytes.find_first_not_of('\0'); at != bytes.npos;
         at = bytes.find_first_not_of('\0', at)) {
      const Bytes rest = section.part(at, bytes.size() - at);
      uint64_t header = 0;
      uint64_t size = 0;
      if (rest.view().starts_with(fatbin_magic)) {
        size = fatbin_size(rest);
      } else if (rest.view().starts_with(offload_bundle_magic)) {
        size = offload_bundle_size(rest);
      } else if (rest.view().starts_with(compressed_bundle_magic)) {
        size = compressed_bundle_size(rest);
      } else if (rest.view().starts_with(embedded_mark)) {
        const auto code = rest.at<EmbeddedCode>(0);
        if (code.version != EmbeddedCode::current_version)
          rest.refuse("has device code from another release of cpcc; compile it again");
        header = sizeof code;
        size = code.size;
      } else {
        rest.refuse("is damaged: a section of device code holds something else at byte ", at);
      }
      if (pieces.size() > parts_limit) return;  // add() refuses that many.
      if (size) pieces.push_back({{.code = std::string(rest.part(header, size).view())}, relocatable});
      at += header + size;
    }
  }

  void read_records(Bytes section) {
    for (RelocatableRecord& record : RelocatableRecord::read_all(section)) {
      if (record.name.empty()) {
        linked_.insert(record.ids.begin(), record.ids.end());
      } else if (!record.bundle.empty()) {
        records_.push_back(std::move(record));
      }
    }
  }

  Bytes file_;
  Visits visit_;
  size_t count_ = 0;
  std::vector<RelocatableRecord> records_;
  std::set<uint64_t> linked_;
};

}  // namespace

bool is_host_file(const Unit& unit) {
  if (unit.format != CP_FORMAT_BINARY) return false;
  if (unit.code.starts_with(archive_magic) || unit.code.starts_with(thin_archive_magic)) return true;
  try {
    return is_for_a_cpu(unit.code) &&
           std::ranges::any_of(Elf({unit.code, unit.name}).sections(), holds_device_code);
  } catch (const Error&) {
    return false;  // It may be a driver's own binary. If not, explain_host_code() tells the damage.
  }
}

std::string device_code_of(const Unit& host_file) { return std::move(Collector(host_file).archive); }

void add_piece(std::string& archive, std::string_view name, std::string_view code, bool relocatable) {
  const std::string_view suffix = relocatable ? relocatable_suffix : whole_suffix;
  name = name.substr(
      0, std::min(name.find_first_of(std::string_view("\n\0", 2)), member_name_limit - suffix.size()));
  add_member(archive, cat(name, suffix), code);
}

std::vector<Piece> pieces_in(const Unit& archive) {
  std::vector<Piece> pieces;
  for (const auto& [member, code] : read_archive({archive.code, archive.name})) {
    const std::string_view name = member.substr(0, member.rfind('.'));
    const cp_format_t format = code.starts_with(bundle_magic) ? CP_FORMAT_BUNDLE : CP_FORMAT_BINARY;
    pieces.push_back(
        {{name.empty() ? archive.name : cat(archive.name, '(', name, ')'), format, std::string(code)},
         member.ends_with(relocatable_suffix)});
  }
  return pieces;
}

void explain_host_code(const Unit& unit, std::string_view refusal) {
  if (!is_for_a_cpu(unit.code)) return;
  const Bytes file(unit.code, unit.name);
  try {
    const Elf whole(file);
  } catch (const Error& damage) {
    fail(damage.code(), damage.what(), "; and ", refusal);
  }
  file.refuse("has no device code from nvcc, hipcc or cpcc; and ", refusal);
}

}  // namespace cp::build
