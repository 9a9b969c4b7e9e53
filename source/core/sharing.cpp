#include "core/queue.hpp"
#include "generated/core_api.hpp"

namespace cp::core {

void api::context_get_peer_info(Context&, Device&, Device&, cp_peer_info_t&) { not_implemented("peer access"); }
void api::context_set_peer_access(Context&, Device&, Device&, bool) { not_implemented("peer access"); }
void api::mem_export(Context&, const void*, const void*&, size_t&) { not_implemented("memory export"); }
void api::mem_import(Context&, const cp_import_desc_t&, void*&) { not_implemented("memory export"); }

}  // namespace cp::core
