#include "policy/spirv/controls.hpp"

namespace cp::policy::spirv {
namespace {

enum Load : uint32_t { load_uncached, load_cached, load_streaming, load_invalidating };
enum Store : uint32_t { store_uncached, store_through, store_back, store_streaming };

struct Controls {
  Control neither, shared_only, first_only, both, streaming;
};

// The shared cache has no "evict first", so streamed data spares it by staying out of it.
constexpr Controls loads{{"uc.uc", 1, load_uncached, load_uncached},
                         {"uc.ca", 2, load_uncached, load_cached},
                         {"ca.uc", 3, load_cached, load_uncached},
                         {"ca.ca", 4, load_cached, load_cached},
                         {"st.uc", 5, load_streaming, load_uncached}};
constexpr Controls stores{{"uc.uc", 1, store_uncached, store_uncached},
                          {"uc.wb", 2, store_uncached, store_back},
                          {"wt.uc", 3, store_through, store_uncached},
                          {"wb.wb", 7, store_back, store_back},
                          {"st.uc", 5, store_streaming, store_uncached}};

}  // namespace

Policy supported_policies(Mechanism mechanism) {
  if (mechanism == Mechanism::none) return {};
  constexpr cp_access_flags_t both =
      CP_ACCESS_CACHED | CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L1 | CP_ACCESS_BYPASS_L2 | CP_ACCESS_VOLATILE;
  return {both, both | CP_ACCESS_WRITE_THROUGH};
}

const Control& control_for(cp_access_kind_t kind, cp_access_flags_t flags) {
  const Controls& controls = kind == CP_ACCESS_KIND_LOAD ? loads : stores;
  const bool skips_shared =
      flags & (CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L2 | CP_ACCESS_WRITE_THROUGH | CP_ACCESS_VOLATILE);
  if (flags & (CP_ACCESS_BYPASS_L1 | CP_ACCESS_VOLATILE))
    return skips_shared ? controls.neither : controls.shared_only;
  if (flags & CP_ACCESS_STREAM)
    return flags & CP_ACCESS_WRITE_THROUGH ? controls.neither : controls.streaming;
  return skips_shared ? controls.first_only : controls.both;
}

bool is_coherent(uint32_t decoration, uint32_t value) {
  if (decoration == load_control_decoration) return value == load_uncached || value == load_invalidating;
  return decoration == store_control_decoration && (value == store_uncached || value == store_through);
}

}  // namespace cp::policy::spirv
