// Images, and the views of them that adapters get.
#pragma once

#include <cp/adapter.h>

#include "support/api/features.hpp"

namespace cp::loader {

// What an adapter must have declared to honour the image's registrations.
Features features_used(cp_image_handle_t image);

cp_result_t acquire_view(cp_image_handle_t image, const cp_image_view_t** view) noexcept;
void release_view(const cp_image_view_t* view) noexcept;
cp_result_t get_managed(const cp_image_view_t* view, uint32_t variable, cp_context_handle_t context,
                        void** storage) noexcept;

}  // namespace cp::loader
