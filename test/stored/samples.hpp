// What the samples hold. Each folder beside this file is one version of the formats, and never changes.
#pragma once

#include <cp/cp.hpp>

#include "build/bundle.hpp"

namespace cp::stored {

inline const std::string cache_key(64, 'c');

// No two neighbouring fields are alike, and none has its default in every item.
inline build::Artifact every_field() {
  policy::Rule rule =
      policy::parse_rules("sm_90 \"ns::k<*>\":@table+8[]=load.keep,store.write_through", "")[0];
  rule.variant = "fast";
  rule.optional = true;
  rule.source = "tuned.policy:3";
  return {.target = "sm_90a",
          .binary = "binary",
          .lowered = "lowered",
          .kernels = {{"k", {{"x", 16, 8, true}, {"y", 24, 4, false}}, true}, {"other"}},
          .variables = {{"table", uint64_t{1} << 33, true, false, false},
                        {"outside", 8, false, true, false},
                        {"count", 4, false, true, true}},
          .report = {{{"k", "fast", "@table+8[]", CP_ACCESS_KIND_STORE, CP_OUTCOME_PRESERVED,
                       CP_ACCESS_KEEP | CP_ACCESS_BEST_EFFORT, CP_ACCESS_CACHED, "größe.cu:9", "before",
                       "after", "reason"}},
                     {"tuned.policy:4: gone:0=stream"}},
          .log = "log",
          .job = {.target = "sm_90",
                  .units = {{"größe.cu", CP_FORMAT_PTX, std::string("co\0de", 5), {{"k", {"x", "", "y"}}}},
                            {"b.spv", CP_FORMAT_SPIRV, "words"}},
                  .options = {"-DA=1", "-I a b"},
                  .rules = {rule},
                  .managed = {"count"},
                  .constants = {{0x80000007, "\xff\x01"}}}};
}

// The host's side of sample.cu.
struct Variables {
  int* managed = nullptr;
  int* outside = nullptr;

  Image image_of(std::string_view code, const std::string& name) {
    Image image = Image::from_code(code, name);
    image.register_managed("managed", managed);
    image.register_managed("outside", outside);
    return image;
  }
};

}  // namespace cp::stored
