// Parses, checks and prints the flags of a policy line: what follows its `=`.
#include <algorithm>
#include <array>

#include "policy/syntax/rule.hpp"
#include "support/error.hpp"

namespace cp::policy {
namespace {

struct Spelling {
  std::string_view word;
  cp_access_flags_t flag;
};

constexpr std::array<Spelling, 8> flag_spellings{{{"cached", CP_ACCESS_CACHED},
                                                  {"stream", CP_ACCESS_STREAM},
                                                  {"keep", CP_ACCESS_KEEP},
                                                  {"bypass_l1", CP_ACCESS_BYPASS_L1},
                                                  {"bypass_l2", CP_ACCESS_BYPASS_L2},
                                                  {"write_through", CP_ACCESS_WRITE_THROUGH},
                                                  {"volatile", CP_ACCESS_VOLATILE},
                                                  {"best_effort", CP_ACCESS_BEST_EFFORT}}};

constexpr std::array<Spelling, 9> other_spellings{{{"none", 0},
                                                   {"ca", CP_ACCESS_CACHED},
                                                   {"wb", CP_ACCESS_CACHED},
                                                   {"cs", CP_ACCESS_STREAM},
                                                   {"evict_first", CP_ACCESS_STREAM},
                                                   {"evict_last", CP_ACCESS_KEEP},
                                                   {"cg", CP_ACCESS_BYPASS_L1},
                                                   {"wt", CP_ACCESS_WRITE_THROUGH},
                                                   {"cv", CP_ACCESS_VOLATILE}}};

// Parses what follows `keep` in "keep(40%)".
cp_access_flags_t parse_share(std::string_view text) {
  std::string share(text);
  std::erase_if(share, [](char c) { return c == ' ' || c == '\t'; });
  const auto percent = share.ends_with("%)") ? parse_number(share.substr(1, share.size() - 3)) : std::nullopt;
  if (!percent || *percent > 100) {
    fail(CP_RESULT_ERROR_INVALID_POLICY, "'keep", text,
         "' is no share; give a whole percentage from 0 to 100, as in 'keep(40%)'");
  }
  if (*percent == 0) return CP_ACCESS_STREAM;
  return *percent == 100 ? cp_access_flags_t{CP_ACCESS_KEEP} : keep_share(static_cast<uint32_t>(*percent));
}

// "keep(40%)". The flags that a device offers have no percentage.
std::string share_to_string(cp_access_flags_t flags) {
  return cat("keep(", kept_percent(flags) ? cat(kept_percent(flags)) : "N", "%)");
}

cp_access_flags_t parse_flag(std::string_view word) {
  if (word.starts_with('.')) word.remove_prefix(1);
  if (const size_t open = word.find('('); open != word.npos && trim(word.substr(0, open)) == "keep")
    return parse_share(word.substr(open));
  for (const Spelling& spelling : other_spellings)
    if (spelling.word == word) return spelling.flag;
  std::vector<std::string> known{"none"};
  for (const Spelling& spelling : flag_spellings) {
    if (spelling.word == word) return spelling.flag;
    known.emplace_back(spelling.word);
  }
  known.emplace_back("keep(40%)");
  if (word.empty()) fail(CP_RESULT_ERROR_INVALID_POLICY, "a flag is missing; the flags are ", join(known));
  const std::string list = cat("; the flags are ", join(known));
  known.insert(known.end(), {"evict_first", "evict_last"});
  const std::string near = suggestion(word, known);
  fail(CP_RESULT_ERROR_INVALID_POLICY, "unknown flag '", word, "'", near.empty() ? list : near);
}

void validate_side(cp_access_flags_t flags, std::string_view side) {
  const bool has_share =
      (flags & CP_ACCESS_KEEP_SHARE) && kept_percent(flags) > 0 && kept_percent(flags) < 100;
  cp_access_flags_t unknown = has_share ? flags & ~share_bits : flags;
  for (const Spelling& spelling : flag_spellings) unknown &= ~spelling.flag;
  if (unknown) fail(CP_RESULT_ERROR_INVALID_POLICY, "unknown flags ", hex(unknown), " for ", side);
  const auto exclude = [&](cp_access_flags_t one, cp_access_flags_t others) {
    if ((flags & one) && (flags & others))
      fail(CP_RESULT_ERROR_INVALID_POLICY, "'", flags_to_string(one), "' contradicts '",
           flags_to_string(flags & others), "' for ", side,
           "; drop one, or give each its side with 'load.' and 'store.'");
  };
  exclude(CP_ACCESS_CACHED, requests(~static_cast<cp_access_flags_t>(CP_ACCESS_CACHED)));
  exclude(CP_ACCESS_KEEP, CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L2);
  exclude(flags & share_bits, CP_ACCESS_KEEP | CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L2);
}

struct Side {
  cp_access_flags_t flags = 0;
  bool none = false;

  void add(cp_access_flags_t flag) {
    if ((flags & flag & CP_ACCESS_KEEP_SHARE) && kept_percent(flags) != kept_percent(flag))
      fail(CP_RESULT_ERROR_INVALID_POLICY, "'", share_to_string(flags), "' contradicts '",
           share_to_string(flag), "'; drop one, or give each its side with 'load.' and 'store.'");
    flags |= flag;
    none |= flag == 0;
    if (none && requests(flags))
      fail(CP_RESULT_ERROR_INVALID_POLICY, "'none' contradicts '", flags_to_string(requests(flags)),
           "'; drop one, or give each its side with 'load.' and 'store.'");
  }
  cp_access_flags_t result() const { return requests(flags) ? flags : 0; }
};

}  // namespace

void validate(const Policy& policy) {
  if (policy.load & CP_ACCESS_WRITE_THROUGH)
    fail(CP_RESULT_ERROR_INVALID_POLICY,
         "'write_through' is for stores, not loads; did you mean 'store.write_through'?");
  validate_side(policy.load, "loads");
  validate_side(policy.store, "stores");
}

Policy parse_policy(std::string_view text) {
  const std::string lower = lower_case(text);
  Side load;
  Side store;
  for (std::string_view word : split(lower, ',')) {
    word = trim(word);
    std::string_view side;
    if (const size_t dot = word.find('.'); dot < word.find('(') && dot > 0) {
      side = trim(word.substr(0, dot));
      word = trim(word.substr(dot + 1));
      if (side != "load" && side != "store") {
        const std::string near = suggestion(side, {"load", "store"});
        fail(CP_RESULT_ERROR_INVALID_POLICY, "unknown side '", side, "'",
             near.empty() ? "; the sides are load and store" : near);
      }
    }
    const cp_access_flags_t flag = parse_flag(word);
    if (side == "load" || (side.empty() && flag != CP_ACCESS_WRITE_THROUGH)) load.add(flag);
    if (side != "load") store.add(flag);
  }
  const Policy policy{load.result(), store.result()};
  if (policy == Policy{} && !load.none && !store.none)
    fail(CP_RESULT_ERROR_INVALID_POLICY,
         "'best_effort' only modifies other flags; did you mean 'stream,best_effort'?");
  validate(policy);
  return policy;
}

std::string flags_to_string(cp_access_flags_t flags) {
  std::vector<std::string> words;
  if (flags & CP_ACCESS_KEEP_SHARE) words.push_back(share_to_string(flags));
  for (const Spelling& spelling : flag_spellings)
    if (flags & spelling.flag) words.emplace_back(spelling.word);
  return words.empty() ? "none" : join(words, ",");
}

std::string to_string(const Policy& policy) {
  std::vector<std::string> words;
  const cp_access_flags_t loaded = policy.load & share_bits;
  const cp_access_flags_t stored = policy.store & share_bits;
  if (loaded) words.push_back(cat(loaded == stored ? "" : "load.", share_to_string(loaded)));
  if (stored && stored != loaded) words.push_back("store." + share_to_string(stored));
  for (const auto& [word, flag] : flag_spellings) {
    // `best_effort` with no prefix applies only to sides with a request, so an empty side counts as covered.
    const auto covers = [flag = flag](cp_access_flags_t side) {
      return (side & flag) || (flag == CP_ACCESS_BEST_EFFORT && side == 0);
    };
    if (!((policy.load | policy.store) & flag)) continue;
    const bool bare = (covers(policy.load) && covers(policy.store)) || flag == CP_ACCESS_WRITE_THROUGH;
    words.push_back(cat(bare ? "" : (policy.load & flag) ? "load." : "store.", word));
  }
  return words.empty() ? "none" : join(words, ",");
}

}  // namespace cp::policy
