#include "policy/llvm/amdgpu_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.hpp"

namespace cp::policy::llvm::amdgpu {
namespace {

using Shape = Access::Shape;

constexpr uint64_t widest = 16;
constexpr uint64_t most_unrolled = 16 * widest;
constexpr std::string_view flat_pointer = "ptr";
constexpr std::string_view global_pointer = "ptr addrspace(1)";
constexpr std::string_view constant_pointer = "ptr addrspace(4)";

std::string spelled(const Value& value) { return cat(value.type, ' ', value.text); }
std::string integer(uint64_t bytes) { return cat('i', 8 * bytes); }
std::string words(uint64_t bytes) { return bytes <= 4 ? integer(bytes) : cat('<', bytes / 4, " x i32>"); }

bool is_in_pieces(Form form) {
  return form == Form::device_atomic || form == Form::system_atomic || form == Form::assembly;
}

bool is_wide_pointer(std::string_view type) {
  return is_one_of(type, {flat_pointer, global_pointer, constant_pointer});
}

// Zero for what cannot be cast to an integer of whole bytes.
uint64_t bytes_of(const std::string& type) {
  const auto [lanes, element] = lanes_of(type);
  uint64_t bits = element.starts_with('i') ? parse_number(element.substr(1)).value_or(0) : 0;
  if (is_one_of(element, {"half", "bfloat"})) bits = 16;
  if (is_one_of(element, {"float", "ptr addrspace(3)", "ptr addrspace(5)"})) bits = 32;
  if (element == "double" || is_wide_pointer(element)) bits = 64;
  return bits % 8 == 0 && bits <= 1024 && lanes <= 1024 ? std::max<uint64_t>(lanes, 1) * bits / 8 : 0;
}

uint64_t alignment_at(uint64_t alignment, uint64_t offset) {
  return uint64_t{1} << std::countr_zero(alignment | offset);
}

uint64_t argument_alignment(const Instruction& call, size_t index) {
  return alignment_in(call.arguments().at(index), 1);
}

struct Place {
  Value address;
  uint64_t alignment;
};

class Writer {
 public:
  Writer(const Family& family, const Side& loads, const Side& stores, Replacement& code)
      : family_(family), loads_(loads), stores_(stores), code_(code) {}

  void plain(const Access& access) {
    const Instruction& instruction = *access.instruction;
    const Place place{access.source.value_or(access.destination.value_or(Value{})),
                      alignment_in(instruction.text, 1)};
    std::string metadata;
    for (std::string_view part : split_list(instruction.text)) {
      const std::string_view name = part.substr(0, part.find(' '));
      if (name.starts_with('!') &&
          !is_one_of(name, {"!nontemporal", "!invariant.load", "!amdgpu.noclobber", "!amdgpu.last.use"}))
        metadata += cat(", ", part);
    }
    if (access.destination) return store(place, access.data, metadata);
    name_result(access, load(place, access.data.type, metadata));
  }

  void buffer(const Access& access) {
    const Side& side = access.source ? loads_ : stores_;
    Instruction call = *access.instruction;
    const std::string_view last = call.arguments().back();
    call.text.replace(last.data() - call.text.data(), last.size(), cat("i32 ", side.bits));
    code_.add(call.str() + side.mark);
  }

  // The code generator would expand these itself, but without the bits.
  void block(const Access& access) {
    const Place to{*access.destination, argument_alignment(*access.instruction, 0)};
    std::optional<Place> from;
    if (access.source) from = {*access.source, argument_alignment(*access.instruction, 1)};
    const auto size = parse_number(access.size.text);
    if (size && *size <= most_unrolled) return unrolled(access, to, from, *size);
    const std::string bytes = access.size.type == "i64"
                                  ? access.size.text
                                  : code_.value(cat("zext ", spelled(access.size), " to i64"));
    if (access.shape == Shape::move) return move(to, *from, bytes);
    const std::string whole = code_.value(cat("and i64 ", bytes, ", -", widest));
    const auto step = [&](const std::string& first, const std::string& end, uint64_t width) {
      loop(first, end, width, [&](const std::string& at) {
        store(offset(to, at, width),
              from ? load(offset(*from, at, width), words(width)) : repeated(access.data, width));
      });
    };
    step("0", whole, widest);
    if (!size || *size % widest != 0) step(whole, bytes, 1);
  }

  void by_lane(const Access& access) {
    const auto [lanes, element] = lanes_of(access.data.type);
    const Value& address = access.source ? *access.source : *access.destination;
    const auto lane_of = [&](const Value& vector, uint64_t lane) {
      return Value{lanes_of(vector.type).second,
                   code_.value(cat("extractelement ", spelled(vector), ", i32 ", lane))};
    };
    Value result = access.instruction->operands.back();
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      const std::array labels{code_.label(), code_.label(), code_.label()};
      enter(labels[0]);
      code_.add(
          cat("br ", spelled(lane_of(access.mask, lane)), ", label ", labels[1], ", label ", labels[2]));
      code_.start(labels[1]);
      const Place first{address, lane_alignment(access)};
      const Place place = access.shape == Shape::scattered ? Place{lane_of(address, lane), first.alignment}
                                                           : offset(first, lane * bytes_of(element));
      if (access.destination) {
        store(place, lane_of(access.data, lane));
        enter(labels[2]);
        continue;
      }
      const std::string filled = code_.value(
          cat("insertelement ", spelled(result), ", ", spelled(load(place, element)), ", i32 ", lane));
      enter(labels[2]);
      result.text = code_.value(cat("phi ", result.type, " [ ", result.text, ", ", labels[0], " ], [ ",
                                    filled, ", ", labels[1], " ]"));
    }
    if (access.source) name_result(access, result);
  }

 private:
  // Up to LLVM 21 it is an argument, and then an attribute of the address.
  static uint64_t lane_alignment(const Access& access) {
    const auto& operands = access.instruction->operands;
    const size_t address = access.source ? 0 : 1;
    if (operands.size() < 4) return argument_alignment(*access.instruction, address);
    return std::max<uint64_t>(1, parse_number(operands[address + 1].text).value_or(1));
  }

  // The last line defines the value; it takes the name that the rest of the function uses.
  void name_result(const Access& access, const Value& value) {
    if (!access.data.text.empty()) code_.lines.back().replace(0, value.text.size(), access.data.text);
  }

  void enter(const std::string& label) {
    code_.add("br label " + label);
    code_.start(label);
  }

  Place offset(const Place& place, const std::string& bytes, uint64_t multiple_of) {
    const Value& address = place.address;
    return {{address.type, code_.value(cat("getelementptr i8, ", spelled(address), ", i64 ", bytes))},
            alignment_at(place.alignment, multiple_of)};
  }
  Place offset(const Place& place, uint64_t bytes) {
    return bytes == 0 ? place : offset(place, cat(bytes), bytes);
  }

  Value cast(std::string_view opcode, const Value& value, std::string_view type) {
    if (value.type == type) return value;
    return {std::string(type), code_.value(cat(opcode, ' ', spelled(value), " to ", type))};
  }

  // Between types of one size, of which at most one holds pointers.
  Value reinterpreted(const Value& value, const std::string& type) {
    const auto as_integers = [](const std::string& of) {
      const auto [lanes, element] = lanes_of(of);
      if (!element.starts_with("ptr")) return of;
      return lanes ? cat('<', lanes, " x ", integer(bytes_of(element)), '>') : integer(bytes_of(element));
    };
    return cast("inttoptr",
                cast("bitcast", cast("ptrtoint", value, as_integers(value.type)), as_integers(type)), type);
  }

  Value repeated(const Value& byte, uint64_t bytes) {
    const std::string type = cat('<', bytes, " x i8>");
    const std::string first = code_.value(cat("insertelement ", type, " poison, ", spelled(byte), ", i32 0"));
    return reinterpreted({type, code_.value(cat("shufflevector ", type, ' ', first, ", ", type, " poison, <",
                                                bytes, " x i32> zeroinitializer"))},
                         words(bytes));
  }

  Place for_vector_load(Place place) {
    Value& address = place.address;
    if (loads_.bits == 0 || !is_wide_pointer(address.type)) return place;
    if (address.type == constant_pointer) address = cast("addrspacecast", address, global_pointer);
    if (!is_in_pieces(loads_.form))
      address.text = code_.value(cat("call ", address.type, in_lanes, spelled(address), ')'));
    return place;
  }

  static std::string ending(const Side& side, uint64_t alignment, const std::string& metadata) {
    return cat(side.form == Form::device_atomic   ? R"( syncscope("agent") monotonic)"
               : side.form == Form::system_atomic ? " monotonic"
                                                  : "",
               ", align ", alignment, metadata,
               side.form == Form::non_temporal ? ", !nontemporal !{i32 1}" : "", side.mark);
  }

  static const char* qualifier(const Side& side) {
    return side.form == Form::volatile_access ? "volatile " : is_in_pieces(side.form) ? "atomic " : "";
  }

  // Atomic accesses have at most 8 bytes, and are aligned to their size.
  static uint64_t piece_size(const Side& side, uint64_t left, uint64_t alignment) {
    const uint64_t most = side.form != Form::assembly ? std::min<uint64_t>(alignment, 8)
                          : alignment < 4             ? alignment
                                                      : widest;
    return std::min(std::bit_floor(left), most);
  }

  std::string assembly(cp_access_kind_t kind, const Value& address, uint64_t bytes, Bits bits) const {
    return cat(" asm sideeffect \"", family_.assembly(kind, address.type == flat_pointer, bytes, bits),
               "\", ");
  }

  Value load_whole(const Place& from, const std::string& type, const std::string& metadata) {
    return {type, code_.value(cat("load ", qualifier(loads_), type, ", ", spelled(from.address),
                                  ending(loads_, from.alignment, metadata)))};
  }

  Value load_piece(const Place& from, uint64_t bytes) {
    if (loads_.form != Form::assembly) return load_whole(from, integer(bytes), "");
    const std::string type = words(std::max<uint64_t>(bytes, 4));
    const std::string loaded =
        code_.value(cat("call ", type, assembly(CP_ACCESS_KIND_LOAD, from.address, bytes, loads_.bits),
                        R"("=&v,v,~{memory}"()", spelled(from.address), ')', loads_.mark));
    return cast(bytes < 4 ? "trunc" : "bitcast", {type, loaded}, integer(bytes));
  }

  Value load(const Place& place, const std::string& type, const std::string& metadata = "") {
    const Place from = for_vector_load(place);
    if (!is_in_pieces(loads_.form)) return load_whole(from, type, metadata);
    const uint64_t bytes = bytes_of(type);
    Value whole{integer(bytes), "0"};
    for (uint64_t at = 0, size = 0; at < bytes; at += size) {
      const Place here = offset(from, at);
      size = piece_size(loads_, bytes - at, here.alignment);
      const Value piece = cast("zext", load_piece(here, size), whole.type);
      if (at == 0) {
        whole = piece;
        continue;
      }
      const std::string shifted = code_.value(cat("shl ", spelled(piece), ", ", 8 * at));
      whole.text = code_.value(cat("or ", spelled(whole), ", ", shifted));
    }
    return reinterpreted(whole, type);
  }

  void store_whole(const Place& to, const Value& value, const std::string& metadata) {
    code_.add(cat("store ", qualifier(stores_), spelled(value), ", ", spelled(to.address),
                  ending(stores_, to.alignment, metadata)));
  }

  void store_piece(const Place& to, const Value& piece, uint64_t bytes) {
    if (stores_.form != Form::assembly) return store_whole(to, piece, "");
    const Value data = cast(bytes < 4 ? "zext" : "bitcast", piece, words(std::max<uint64_t>(bytes, 4)));
    code_.add(cat("call void", assembly(CP_ACCESS_KIND_STORE, to.address, bytes, stores_.bits),
                  R"("v,v,~{memory}"()", spelled(to.address), ", ", spelled(data), ')', stores_.mark));
  }

  void store(const Place& to, const Value& value, const std::string& metadata = "") {
    if (!is_in_pieces(stores_.form)) return store_whole(to, value, metadata);
    const uint64_t bytes = bytes_of(value.type);
    const Value whole = reinterpreted(value, integer(bytes));
    for (uint64_t at = 0, size = 0; at < bytes; at += size) {
      const Place here = offset(to, at);
      size = piece_size(stores_, bytes - at, here.alignment);
      const Value rest{whole.type, at ? code_.value(cat("lshr ", spelled(whole), ", ", 8 * at)) : whole.text};
      store_piece(here, cast("trunc", rest, integer(size)), size);
    }
  }

  // All loads come first, so that the ranges may overlap.
  void unrolled(const Access& access, const Place& to, const std::optional<Place>& from, uint64_t bytes) {
    std::vector<std::pair<uint64_t, Value>> pieces;
    for (uint64_t at = 0, size = 0; at < bytes; at += size) {
      size = std::min(std::bit_floor(bytes - at), widest);
      pieces.emplace_back(at, from ? load(offset(*from, at), words(size)) : repeated(access.data, size));
    }
    for (const auto& [at, piece] : pieces) store(offset(to, at), piece);
  }

  void move(const Place& to, const Place& from, const std::string& bytes) {
    const Value first = cast("addrspacecast", to.address, flat_pointer);
    const Value second = cast("addrspacecast", from.address, flat_pointer);
    const std::string backwards = code_.value(cat("icmp ugt ", spelled(first), ", ", second.text));
    const std::string last = code_.value(cat("sub i64 ", bytes, ", 1"));
    loop("0", bytes, 1, [&](const std::string& count) {
      const std::string mirrored = code_.value(cat("sub i64 ", last, ", ", count));
      const std::string at = code_.value(cat("select i1 ", backwards, ", i64 ", mirrored, ", i64 ", count));
      store(offset(to, at, 1), load(offset(from, at, 1), "i8"));
    });
  }

  // `body` starts no block.
  void loop(const std::string& first, const std::string& end, uint64_t step,
            const std::function<void(const std::string&)>& body) {
    const std::array labels{code_.label(), code_.label(), code_.label()};
    const std::string next = code_.label();
    const auto go_on = [&](const std::string& at) {
      code_.add(cat("br i1 ", code_.value(cat("icmp ult i64 ", at, ", ", end)), ", label ", labels[1],
                    ", label ", labels[2]));
    };
    enter(labels[0]);
    go_on(first);
    code_.start(labels[1]);
    const std::string at =
        code_.value(cat("phi i64 [ ", first, ", ", labels[0], " ], [ ", next, ", ", labels[1], " ]"));
    body(at);
    code_.add(cat(next, " = add i64 ", at, ", ", step));
    go_on(next);
    code_.start(labels[2]);
  }

  const Family& family_;
  const Side& loads_;
  const Side& stores_;
  Replacement& code_;
};

}  // namespace

Form form_for(const Family& family, cp_access_kind_t kind, cp_access_flags_t flags) {
  const auto same_as = [&](cp_access_flags_t one) {
    return family.bits(kind, flags) == family.bits(kind, one);
  };
  if (flags & CP_ACCESS_VOLATILE) return same_as(CP_ACCESS_VOLATILE) ? Form::volatile_access : Form::assembly;
  if (same_as(CP_ACCESS_CACHED)) return Form::plain;
  if (same_as(CP_ACCESS_STREAM)) return Form::non_temporal;
  if (same_as(CP_ACCESS_BYPASS_L1)) return Form::device_atomic;
  return same_as(CP_ACCESS_VOLATILE) ? Form::system_atomic : Form::assembly;
}

bool fits(const Access& access, cp_access_kind_t kind, Form form) {
  if (access.shape == Shape::buffer) return true;
  const bool by_lane = access.shape == Shape::masked || access.shape == Shape::scattered;
  if (by_lane && (lanes_of(access.data.type).first == 0 || bytes_of(access.data.type) == 0)) return false;
  if (!is_in_pieces(form)) return true;
  const Value& address = kind == CP_ACCESS_KIND_LOAD ? *access.source : *access.destination;
  return is_wide_pointer(lanes_of(address.type).second) &&
         (!access.size.text.empty() || bytes_of(access.data.type) != 0);
}

void write_access(const Family& family, const Access& access, const Side& loads, const Side& stores,
                  Replacement& code) {
  Writer writer(family, loads, stores, code);
  if (access.shape == Shape::plain) return writer.plain(access);
  if (access.shape == Shape::buffer) return writer.buffer(access);
  access.size.text.empty() ? writer.by_lane(access) : writer.block(access);
}

}  // namespace cp::policy::llvm::amdgpu
