#include "ir/llvm/metadata.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace cp::llvm {
namespace {

bool has_key(std::string_view field, std::string_view key) { return field.substr(0, field.find(':')) == key; }

}  // namespace

Metadata::Metadata(Module& module) : module_(module) {
  for (size_t index = 0; index < module.metadata.size(); ++index) {
    const auto& [name, text] = module.metadata[index];
    indices_[name] = index;
    if (const auto number = parse_number(name.substr(1))) next_ = std::max(next_, *number + 1);
    if (name != compile_units) continue;
    for (const std::string_view unit : split_list(inside(text))) units_.emplace_back(unit);
  }
}

std::string Metadata::node(const std::string& name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? name : module_.metadata[found->second].second;
}

void Metadata::replace(const std::string& name, std::string text) {
  if (const auto found = indices_.find(name); found != indices_.end())
    module_.metadata[found->second].second = std::move(text);
}

std::string Metadata::add(std::string text) {
  std::string name = cat('!', next_++);
  indices_[name] = module_.metadata.size();
  module_.metadata.emplace_back(name, std::move(text));
  return name;
}

std::string Metadata::field(const std::string& name, std::string_view key) const {
  return field_of(node(name), key);
}

std::string Metadata::path(const std::string& name) const {
  const std::string file = has_kind(node(name), "DIFile") ? name : field(name, "file");
  const std::string path = unquoted(field(file, "filename"));
  const std::string folder = unquoted(field(file, "directory"));
  return path.starts_with('/') || folder.empty() ? path : cat(folder, folder.ends_with('/') ? "" : "/", path);
}

bool has_debug_information(const Module& module) {
  return std::ranges::any_of(module.metadata, [](const auto& each) {
    return each.first == compile_units && !inside(each.second).empty();
  });
}

bool has_kind(std::string_view node, std::string_view kind) {
  return node.substr(0, node.find_first_of("({")).ends_with(cat('!', kind));
}

std::string field_of(std::string_view node, std::string_view key) {
  for (const std::string_view field : split_list(inside(node))) {
    if (has_key(field, key) && field != key) return std::string(trim(field.substr(key.size() + 1)));
  }
  return {};
}

std::string with_field(std::string_view node, std::string_view key, std::string_view value) {
  Strings fields;
  for (const std::string_view field : split_list(inside(node))) {
    if (!has_key(field, key)) fields.emplace_back(field);
  }
  if (!value.empty()) fields.push_back(cat(key, ": ", value));
  return cat(node.substr(0, node.find('(')), '(', join(fields), ')');
}

std::string unquoted(std::string_view text) { return symbol_of(cat('!', text)); }

std::string in_quotes(std::string_view contents) {
  const std::string text = name_of('!', contents).substr(1);
  return text.starts_with('"') ? text : cat('"', text, '"');
}

}  // namespace cp::llvm
