// How cpcc stores code that waits for its device link, in a section that is not loaded with the program.
#pragma once

#include <vector>

#include "support/bytes.hpp"

namespace cp {

// A record is the mark and five fields, each a size of 64 bits and that many bytes: the version, the ids, the
// name, the targets and the bundle. The linker joins the records of the objects that it takes.
struct RelocatableRecord {
  static constexpr std::string_view section = ".cp_relocatable";
  static constexpr std::string_view mark = "\211CPR\r\n\x1a\n";
  static constexpr std::string_view version = "1";

  std::vector<uint64_t> ids;  // One source file's, or with no name those that a device link serves.
  std::string name;
  Strings targets;
  std::string bundle;

  std::string write() const {
    std::string bytes(mark);
    for (const std::string& field :
         {std::string(version), join(ids, ","), name, join(targets, ","), bundle}) {
      const uint64_t size = field.size();
      bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
    }
    return bytes;
  }

  static std::vector<RelocatableRecord> read_all(Bytes bytes) {
    std::vector<RelocatableRecord> records;
    for (size_t at = bytes.view().find(mark); at != std::string_view::npos;
         at = bytes.view().find(mark, at)) {
      at += mark.size();
      const auto field = [&] {
        const Bytes part = bytes.part(at + sizeof(uint64_t), bytes.at<uint64_t>(at));
        at += sizeof(uint64_t) + part.size();
        return part.view();
      };
      if (field() != version) bytes.refuse("has device code from another release of cpcc; compile it again");
      RelocatableRecord& record = records.emplace_back();
      for (const std::string_view text : split(field(), ',')) {
        const auto id = parse_number(text);
        if (!id) bytes.refuse("has damaged device code");
        record.ids.push_back(*id);
      }
      record.name = field();
      for (const std::string_view target : split(field(), ',')) record.targets.emplace_back(target);
      record.bundle = field();
    }
    return records;
  }
};

}  // namespace cp
