// The format is in clang's "Clang Offload Bundler" page.
#include "targets/amd/offload_bundle.hpp"

#include <zlib.h>
#include <zstd.h>

#include <vector>

#include "build/host_files.hpp"
#include "build/toolchain.hpp"
#include "support/limits.hpp"
#include "targets/amd/target.hpp"

namespace cp::amd {
namespace {

constexpr std::string_view plain_magic = build::offload_bundle_magic;

std::string decompress(Bytes file) {
  // Version 2 adds the file's size before the contents' size, and version 3 widens both. A hash comes last.
  const auto version = file.at<uint16_t>(4);
  const auto method = file.at<uint16_t>(6);
  if (version < 1 || version > 3 || method > 1)
    file.refuse("is a compressed bundle of the unknown version ", version, " or method ", method);
  const auto number = [&](uint64_t at) {
    return version == 3 ? file.at<uint64_t>(at) : file.at<uint32_t>(at);
  };
  const uint64_t width = version == 3 ? 8 : 4;
  const uint64_t size_at = version == 1 ? 8 : 8 + width;
  const uint64_t start = size_at + width + 8;
  const Bytes body = file.part(start, (version == 1 ? file.size() : number(8)) - start);
  const std::string_view packed = body.view();
  std::string plain = room_to_unpack(body, number(size_at));
  uLongf size = plain.size();
  if (method == 1) {
    // In a library, padding follows a bundle of version 1.
    const size_t frame = std::min(ZSTD_findFrameCompressedSize(packed.data(), packed.size()), packed.size());
    size = ZSTD_decompress(plain.data(), plain.size(), packed.data(), frame);
  } else if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                        reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    size = 0;
  }
  if (size != plain.size() || !plain.starts_with(plain_magic)) file.refuse("does not decompress");
  return plain;
}

Binary choose(Bytes bundle, const std::string& target) {
  std::vector<std::string> others;
  std::vector<std::string_view> exact;
  std::vector<std::string_view> generic;
  uint64_t at = plain_magic.size() + 8;
  for (auto left = bundle.at<uint64_t>(plain_magic.size()); left > 0; --left) {
    const std::string_view code = bundle.part(bundle.at<uint64_t>(at), bundle.at<uint64_t>(at + 8)).view();
    const std::string_view id = bundle.part(at + 24, bundle.at<uint64_t>(at + 16)).view();
    at += 24 + id.size();
    const std::string built = target_in(id);
    if (runs_on(built, target))
      (processor_of(built) == processor_of(target) ? exact : generic).push_back(code);
    if (!built.empty()) others.push_back(built);
  }
  const auto& fitting = exact.empty() ? generic : exact;
  if (fitting.empty())
    throw build::NothingForTarget(bundle.name(), " has nothing that runs on ", target, "; it was built for ",
                                  others.empty() ? "no GPU" : join(others));
  return {std::string(fitting[0]), std::string(fitting.size() == 1 ? fitting[0] : bundle.view())};
}

}  // namespace

Binary unbundle(const std::string& bytes, const std::string& name, const std::string& target) {
  if (bytes.starts_with(build::compressed_bundle_magic))
    return choose({decompress({bytes, name}), name}, target);
  return bytes.starts_with(plain_magic) ? choose({bytes, name}, target) : Binary{bytes, bytes};
}

}  // namespace cp::amd
