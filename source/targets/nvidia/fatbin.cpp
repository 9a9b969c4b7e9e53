// The driver could load a fatbin itself, but policies need its PTX, and reflection its cubin.
#include "targets/nvidia/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

#include "build/host_files.hpp"
#include "frontends/embedding/fatbin_layout.hpp"
#include "support/limits.hpp"

namespace cp::nvidia {
namespace {

using namespace fatbin;

Target target_of(const Entry& entry) {
  return {entry.architecture, entry.flags & specific_flag ? 'a' : entry.flags & family_flag ? 'f' : '\0'};
}

std::string unpack(const Entry& entry, Bytes payload) {
  if (!(entry.flags & (lz4_flag | zstd_flag))) return std::string(payload.view());
  std::string code = room_to_unpack(payload.part(0, entry.compressed_size), entry.original_size);
  const std::string_view packed = payload.view().substr(0, entry.compressed_size);
  const size_t size = entry.flags & zstd_flag
                          ? ZSTD_decompress(code.data(), code.size(), packed.data(), packed.size())
                          : LZ4_decompress_safe(packed.data(), code.data(), static_cast<int>(packed.size()),
                                                static_cast<int>(code.size()));
  if (size != code.size()) payload.refuse("is damaged: an entry does not decompress");
  return code;
}

}  // namespace

bool is_fatbin(const build::Unit& unit) {
  return unit.format == CP_FORMAT_BINARY && unit.code.starts_with(build::fatbin_magic);
}

FatbinChoice choose_from_fatbin(const build::Unit& fatbin, Target device) {
  const Bytes file(fatbin.code, fatbin.name);
  const Bytes entries = file.part(file.at<uint16_t>(6), file.at<uint64_t>(8));
  if (fatbin.code.find(build::fatbin_magic, file.at<uint16_t>(6) + entries.size()) != std::string::npos) {
    file.refuse("is several fatbins end to end; make an image of each");
  }
  std::optional<std::pair<Entry, Bytes>> cubin;
  std::optional<std::pair<Entry, Bytes>> ptx;
  std::vector<std::string> held;
  for (size_t at = 0; at < entries.size();) {
    const auto entry = entries.at<Entry>(at);
    if (entry.header_size < sizeof entry) file.refuse("is damaged: an entry's header is too short");
    const Bytes payload = entries.part(at + entry.header_size, entry.padded_size);
    at += entry.header_size + entry.padded_size;
    const Target target = target_of(entry);
    held.push_back(cat(target.name(), entry.kind == cubin_kind ? ""
                                      : entry.kind == ptx_kind ? " PTX"
                                                               : " LTO IR"));
    const bool usable = entry.kind == cubin_kind ? binary_runs_on(target, device)
                                                 : entry.kind == ptx_kind && target_for_ptx(target, device);
    auto& best = entry.kind == cubin_kind ? cubin : ptx;
    const auto rank = [](Target t) { return std::pair(t.number, t.suffix == 'a' ? 2 : t.suffix == 'f'); };
    if (usable && (!best || rank(target) > rank(target_of(best->first)))) best.emplace(entry, payload);
  }
  if (!cubin && !ptx)
    throw build::NothingForTarget(fatbin.name, " has nothing that runs on ", device.name(), "; it holds ",
                                  held.empty() ? "no code" : join(held));

  FatbinChoice choice;
  if (cubin) choice.cubin = {fatbin.name, CP_FORMAT_BINARY, unpack(cubin->first, cubin->second), {}};
  if (ptx) {
    choice.ptx = {fatbin.name, CP_FORMAT_PTX, unpack(ptx->first, ptx->second), {}};
    choice.ptx->code.erase(choice.ptx->code.find_last_not_of('\0') + 1);
  }
  return choice;
}

}  // namespace cp::nvidia
