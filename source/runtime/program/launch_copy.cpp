#include "runtime/program/launch_copy.hpp"

#include "generated/checks.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {

LaunchCopy::LaunchCopy(Program& program, std::shared_ptr<Function> function, const cp_launch_desc_t& desc)
    : program_(program), function_(std::move(function)), desc_(desc) {
  for (uint32_t i = 0; i < desc.argument_count; ++i) {
    arguments_.push_back(desc.arguments[i] ? keep(desc.arguments[i], function_->info->parameters[i].size)
                                           : nullptr);
  }
  desc_.arguments = arguments_.data();
  if (desc.argument_sizes) {
    desc_.argument_sizes =
        static_cast<size_t*>(keep(desc.argument_sizes, desc.argument_count * sizeof(size_t)));
  }
  for (const void** link = &desc_.next; *link;) {
    auto* copy = static_cast<cp_extension_t*>(keep(*link, checks::extension_size(extension(*link)->type)));
    *link = copy;
    link = &copy->next;
  }
}

void LaunchCopy::enqueue(Queue& queue) const {
  if (!desc_.grid.x || !desc_.grid.y || !desc_.grid.z) return;
  queue.keep_for_capture(*program_, function_);
  queue.launch(*function_, desc_);
}

void* LaunchCopy::keep(const void* bytes, size_t size) {
  return std::memcpy(kept_.emplace_back(size / sizeof(std::max_align_t) + 1).data(), bytes, size);
}

}  // namespace cp::runtime
