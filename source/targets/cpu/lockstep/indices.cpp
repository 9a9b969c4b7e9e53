#include "targets/cpu/lockstep/indices.hpp"

#include "targets/cpu/context.hpp"

namespace cp::cpu::lockstep {
namespace {

std::string counting_from(Writer& out, const std::string& first) {
  return out.add("add ", out.vector_of("i32"), ' ', out.splat({"i32", first}), ", ", out.steps("i32"));
}

// The x, y and z of a thread's number in its block, or of a vector of those.
std::array<std::string, 3> coordinates(Writer& out, const std::string& item, bool is_vector) {
  const auto wide = [&](const llvm::Value& value) { return is_vector ? out.splat(value) : value.text; };
  const std::string whole = is_vector ? out.vector_of("i32") : "i32";
  const std::string real = is_vector ? out.vector_of("float") : "float";
  // The quotient and the remainder. A float gives them exactly, since both numbers are small.
  const auto divide = [&](const std::string& number, const std::string& divisor) {
    const std::string inverse = out.add("fdiv float 1.0, ", out.add("sitofp i32 ", divisor, " to float"));
    const std::string converted = out.add("sitofp ", whole, ' ', number, " to ", real);
    const std::string middle = out.add("fadd ", real, ' ', converted, ", ", wide({"float", "0.5"}));
    const std::string ratio = out.add("fmul ", real, ' ', middle, ", ", wide({"float", inverse}));
    const std::string quotient = out.add("fptosi ", real, ' ', ratio, " to ", whole);
    const std::string product = out.add("mul ", whole, ' ', quotient, ", ", wide({"i32", divisor}));
    return std::pair(quotient, out.add("sub ", whole, ' ', number, ", ", product));
  };
  const auto [row, x] = divide(item, block_size.value(0));
  const auto [z, y] = divide(row, block_size.value(1));
  return {x, y, z};
}

}  // namespace

Indices define_indices(Writer& out, Group group) {
  const std::string type = out.vector_of("i32");
  const std::string left =
      group == Group::warp
          ? out.add("sub i32 ", out.add("mul i32 %cp.ntid.z, ", out.add("mul i32 %cp.ntid.x, %cp.ntid.y")),
                    ", %cp.first.item")
          : out.add("sub i32 %cp.length, %cp.first.x");
  const std::string count = out.call("i32", "@llvm.umin.i32", {{"i32", left}, {"i32", cat(out.lanes)}});
  Indices made{out.add("lshr i32 -1, ", out.add("sub i32 32, ", count))};
  const auto define = [&](size_t axis, const std::string& vector, const Series& series) {
    out.put(thread_id.value(axis), " = bitcast ", type, ' ', vector, " to ", type);
    made.series[thread_id.value(axis)] = series;
  };
  const std::string items = counting_from(out, "%cp.first.item");
  out.put("%cp.item = zext ", type, ' ', items, " to ", out.vector_of("i64"));
  made.series["%cp.item"] = {out.add("zext i32 %cp.first.item to i64"), "true"};
  if (group == Group::piece_of_row) {
    define(0, counting_from(out, "%cp.first.x"), {"%cp.first.x", "true"});
    return made;
  }
  std::vector<llvm::Value> kept;  // Variables for the three vectors, their first lanes, and `in_one_row`.
  for (const std::string& each : {type, type, type}) kept.push_back(out.variable(each));
  for (const char* each : {"i32", "i32", "i32", "i1"}) kept.push_back(out.variable(each));
  const auto keep = [&](const Strings& values) {
    for (size_t i = 0; i < kept.size(); ++i) out.write(kept[i], values[i]);
  };
  const auto in_any_block = [&] {
    const auto [x, y, z] = coordinates(out, items, true);
    const auto [first_x, first_y, first_z] = coordinates(out, "%cp.first.item", false);
    const std::string in_one_row =
        out.add("icmp ule i32 ", out.add("add i32 ", first_x, ", ", count), ", %cp.ntid.x");
    keep({x, y, z, first_x, first_y, first_z, in_one_row});
  };
  out.branch(
      out.add("icmp eq i32 ", out.add("or i32 %cp.ntid.y, %cp.ntid.z"), ", 1"),
      [&] { keep({items, "zeroinitializer", "zeroinitializer", "%cp.first.item", "0", "0", "true"}); },
      in_any_block);
  for (size_t axis = 0; axis < 3; ++axis)
    define(axis, out.read(kept[axis]), {out.read(kept[3 + axis]), out.read(kept[6])});
  return made;
}

}  // namespace cp::cpu::lockstep
