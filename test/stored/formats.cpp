// What was stored under each version of the formats is read whole.
#include <cstdlib>

#include "build/disk_cache.hpp"
#include "catch.hpp"
#include "policy/syntax/names.hpp"
#include "samples.hpp"
#include "support/files.hpp"

namespace cp::stored {
namespace {

constexpr size_t version_at = 8;

std::string sample(int version, const std::string& name) {
  return read_file(cat("test/stored/", version, '/', name));
}

std::vector<std::string> texts(const std::vector<policy::Rule>& rules) {
  std::vector<std::string> lines;
  lines.reserve(rules.size());
  for (const policy::Rule& rule : rules) lines.push_back(to_string(rule));
  return lines;
}

// The writer is held to the newest sample below, so what it writes alike is alike in every field.
void check_whole(const build::Artifact& read) {
  CHECK(build::write_bundle(read) == build::write_bundle(every_field()));
}

std::optional<build::Artifact> from_cache(const std::string& entry) {
  const TemporaryFolder folder;
  const std::string before = environment("CP_CACHE_DIR");
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads it.
  setenv("CP_CACHE_DIR", folder.path().c_str(), 1);
  write_file(CacheFolder().entry_path(cache_key), entry);
  auto found = build::DiskCache().find(cache_key);
  setenv("CP_CACHE_DIR", before.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  return found;
}

}  // namespace

TEST_CASE("The format does not change without a new version and its samples") {
  const std::string written = build::write_bundle(every_field());
  CHECK(written == sample(written[version_at], "every_field.bundle"));
}

TEST_CASE("A bundle and a cache entry of version 1 keep every field") {
  check_whole(build::read_bundle(sample(1, "every_field.bundle"), "sample").at(0));
  check_whole(from_cache(sample(1, "every_field.cpb")).value());
}

TEST_CASE("A newer bundle is refused as that, and a newer cache entry is passed over") {
  std::string bundle = build::write_bundle(every_field());
  const std::string current = bundle;
  constexpr int newer = 3;
  bundle[version_at] = newer;
  for (const std::string& bytes : {bundle, current + bundle}) {
    CHECK_THROWS_WITH(build::read_bundle(bytes, "next.bundle"),
                      contains(cat("next.bundle is of version ", newer)) && contains("use a newer libcp"));
  }
  CHECK(from_cache(cache_key + current));
  CHECK(!from_cache(cache_key + bundle));
}

TEST_CASE("A policy file of version 1 keeps its meaning, with or without its first line") {
  const std::string text = sample(1, "every_form.policy");
  const std::vector<std::string> meant = {"gemm:1=stream",
                                          "gemm:w=store.cached,load.stream",
                                          "gemm:0+16=keep",
                                          "gemm:0+32[]+8=bypass_l1",
                                          "moe:2[]=bypass_l2,best_effort",
                                          "*:@lut=volatile",
                                          "k?:@\"ns::table<4>\"[]=write_through",
                                          "\"ns::gemm<float, *>\":1=none",
                                          "_ZN2ns4gemmEPf:größe=write_through",
                                          "sm_90 gemm:1=load.keep",
                                          "gfx942 \"a#b\":0=cached",
                                          "k:0=stream",
                                          "k:1=stream,bypass_l1",
                                          "k:2=load.keep,write_through",
                                          "k:3=volatile"};
  CHECK(texts(policy::parse_rules(text, "sample")) == meant);
  CHECK(texts(policy::parse_rules(text.substr(text.find('\n')), "sample")) == meant);
}

TEST_CASE("A policy file of version 2 keeps its meaning, with or without its first line") {
  const std::string text = sample(2, "every_form.policy");
  const std::vector<std::string> meant = {"gemv:0=keep(40%)",
                                          "gemv:1=load.keep(6%),store.keep,best_effort",
                                          "sm_90 gemm:1=stream for 64..4096 blocks",
                                          "gemm:1=keep for ..63 blocks",
                                          "gemm:1=none for 4097.. blocks",
                                          "gemm:2=stream for 128 blocks"};
  CHECK(texts(policy::parse_rules(text, "sample")) == meant);
  CHECK(texts(policy::parse_rules(text.substr(text.find('\n')), "sample")) == meant);
}

TEST_CASE("A bundle is of version 2 only if its policies are, and keeps its ranges and shares") {
  CHECK(build::write_bundle(every_field())[version_at] == 1);
  const std::string bundle = sample(2, "ranges.bundle");
  const build::Artifact read = build::read_bundle(bundle, "sample").at(0);
  CHECK(bundle[version_at] == 2);
  CHECK(build::write_bundle(read) == bundle);
  CHECK(texts(read.job.rules) == std::vector<std::string>{"k:0=keep(40%) for 8..64 blocks"});
  CHECK(policy::flags_to_string(read.report.entries.at(0).applied) == "keep(40%)");
  CHECK(read.kernels.at(1).symbol == policy::variant_symbol("k", policy::range_variant("", {8, 64})));
}

TEST_CASE("A newer policy file is refused as that, before its lines are read") {
  CHECK_THROWS_WITH(policy::parse_rules("# tuned\nversion 3\nnew syntax", "next.policy"),
                    contains("next.policy:2: this is a version 3") && contains("use a newer libcp"));
}

}  // namespace cp::stored
