#include "targets/cpu/lockstep/writer.hpp"

namespace cp::cpu::lockstep {

bool is_element(std::string_view type) {
  return is_one_of(type, {"i1", "i8", "i16", "i32", "i64", "float", "double", "ptr"});
}

std::string Writer::mangled(std::string_view type, int count) const {
  if (count == 0) count = lanes;
  static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"float", "f32"}, {"double", "f64"}, {"ptr", "p0"}};
  for (const auto& [name, spelling] : spellings) {
    if (type == name) return cat('v', count, spelling);
  }
  return cat('v', count, type);
}

std::string numbers(std::string_view type, int count, const std::function<int64_t(int)>& element) {
  Strings elements;
  for (int i = 0; i < count; ++i) elements.push_back(cat(type, ' ', element(i)));
  return cat('<', join(elements), '>');
}

std::string Writer::steps(std::string_view type, int64_t stride) const {
  return numbers(type, lanes, [&](int lane) -> int64_t {
    return type == "i32" ? static_cast<int32_t>(lane * stride) : lane * stride;
  });
}

std::string Writer::call(const std::string& result, const std::string& intrinsic,
                         const std::vector<llvm::Value>& arguments) {
  Strings types;
  Strings values;
  for (const auto& [type, value] : arguments) {
    types.push_back(type);
    values.push_back(cat(type, ' ', value));
  }
  if (declared_.insert(intrinsic).second)
    module.declare(cat("declare ", result, ' ', intrinsic, '(', join(types), ')'));
  const std::string text = cat("call ", result, ' ', intrinsic, '(', join(values), ')');
  if (result != "void") return add(text);
  put(text);
  return {};
}

llvm::Value Writer::variable(const std::string& type, std::string_view initial) {
  llvm::Value made{type, new_name()};
  variables_ += cat(made.text, " = alloca ", type, '\n');
  if (!initial.empty()) variables_ += cat("store ", type, ' ', initial, ", ptr ", made.text, '\n');
  return made;
}

void Writer::write(const llvm::Value& variable, const std::string& vector, const std::string& mask) {
  write(variable, blend(mask, llvm::lanes_of(variable.type).second, vector, read(variable)));
}

std::string Writer::splat(const llvm::Value& value) {
  const auto& [type, text] = value;
  if (is_one_of(text, {"undef", "poison"})) return text;
  if (text.find_first_of("%@") == std::string::npos) return cat("splat (", type, ' ', text, ')');
  const std::string one = add("insertelement ", vector_of(type), " poison, ", type, ' ', text, ", i32 0");
  return add("shufflevector ", vector_of(type), ' ', one, ", ", vector_of(type), " poison, ",
             vector_of("i32"), " zeroinitializer");
}

std::string Writer::frozen(std::string_view type, const std::string& vector) {
  return add("freeze ", vector_of(type), ' ', vector);
}

std::string Writer::lane_of(std::string_view type, const std::string& vector, const std::string& lane) {
  return add("extractelement ", vector_of(type), ' ', vector, ", i32 ", lane);
}

std::string Writer::pick(const std::string& type, const std::string& first, const std::string& second,
                         int count, const std::function<int64_t(int)>& source) {
  return add("shufflevector ", type, ' ', first, ", ", type, ' ', second, ", ", vector_of("i32", count), ' ',
             numbers("i32", count, source));
}

std::string Writer::blend(const std::string& mask, std::string_view type, const std::string& yes,
                          const std::string& no) {
  return add("select ", vector_of("i1"), ' ', flags(mask), ", ", vector_of(type), ' ', yes, ", ",
             vector_of(type), ' ', no);
}

std::string Writer::those(const std::string& mask, const std::string& flags) {
  const std::string bits = add("bitcast ", vector_of("i1"), ' ', frozen("i1", flags), " to i", lanes);
  return add("and i32 ", mask, ", ", lanes == 32 ? bits : add("zext i", lanes, ' ', bits, " to i32"));
}

std::string Writer::flags(const std::string& mask) {
  const std::string bits = lanes == 32 ? mask : add("trunc i32 ", mask, " to i", lanes);
  return add("bitcast i", lanes, ' ', bits, " to ", vector_of("i1"));
}

std::string Writer::those_with(const std::string& mask, const std::string& vector, const llvm::Value& value) {
  return those(mask, add("icmp eq ", vector_of(value.type), ' ', vector, ", ", splat(value)));
}

std::string Writer::first_lane(const std::string& mask) {
  return call("i32", "@llvm.cttz.i32", {{"i32", mask}, {"i1", "true"}});
}

void Writer::branch(const std::string& condition, const Part& yes, const Part& no) {
  const std::string name = new_name();
  put("br i1 ", condition, ", label ", name, ".yes, label ", name, ".no");
  start(name + ".yes");
  yes();
  put("br label ", name);
  start(name + ".no");
  no();
  put("br label ", name);
  start(name);
}

void Writer::repeat(const std::function<std::string()>& round) {
  const std::string name = new_name();
  put("br label ", name);
  start(name);
  const std::string again = round();
  if (plain_loop_.empty()) {
    plain_loop_ = module.add_metadata(
        cat("distinct !{!self, ", module.add_metadata(R"(!{!"llvm.loop.disable_nonforced"})"), ", ",
            module.add_metadata(R"(!{!"llvm.loop.vectorize.width", i32 1})"), '}'));
  }
  put("br i1 ", again, ", label ", name, ", label ", name, ".end, !llvm.loop ", plain_loop_);
  start(name + ".end");
}

void Writer::until_none_left(const std::string& mask,
                             const std::function<std::string(const std::string&)>& group) {
  const llvm::Value left = variable("i32");
  write(left, mask);
  repeat([&] {
    const std::string rest = group(read(left));
    write(left, rest);
    return any(rest);
  });
}

}  // namespace cp::cpu::lockstep
