// Every hint is inline assembly, which the code generator cannot drop. It drops !nontemporal from many
// stores.
#include "policy/llvm/x86.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "embedded/x86_streaming.hpp"
#include "support/text.hpp"

namespace cp::policy::llvm {
namespace {

using Shape = Access::Shape;

constexpr cp_access_flags_t non_temporal = CP_ACCESS_STREAM | CP_ACCESS_BYPASS_L2 | CP_ACCESS_WRITE_THROUGH;
constexpr uint64_t line_bytes = 64;
// A hint for the very line that a vector loop reads would come after the processor's own prefetch of it.
constexpr uint64_t lookahead_bytes = 1024;
constexpr std::string_view store_fence = R"(call void asm sideeffect "sfence", "~{memory}"())";
constexpr std::string_view helper_prefix = "@cp.x86.";

bool is_block(const Access& access) { return !access.size.text.empty(); }
bool looks_ahead(const Access& access) {
  return access.shape != Shape::scattered && lanes_of(access.data.type).first > 4;
}

std::string prefetch_for(cp_access_kind_t kind, cp_access_flags_t flags) {
  if (flags & CP_ACCESS_KEEP) return "prefetcht0";
  return kind == CP_ACCESS_KIND_LOAD && (flags & CP_ACCESS_STREAM) ? "prefetchnta" : "";
}

// Without the padding of a type such as <3 x float>.
uint64_t stored_bytes(const Module& module, const std::string& type) {
  const auto [lanes, element] = lanes_of(type);
  const auto bits = element.starts_with('i') ? parse_number(element.substr(1)) : std::nullopt;
  return (std::max<uint64_t>(lanes, 1) * bits.value_or(8 * module.layout(element).size) + 7) / 8;
}

std::string spelled(const Value& value) { return cat(value.type, ' ', value.text); }

class Writer {
 public:
  Writer(const Module& module, int level, Replacement& code) : module_(module), level_(level), code_(code) {}

  void prefetch(const Access& access, const Value& address, const std::string& hint) {
    if (hint.empty()) return;
    const auto touch = [&](const std::string& at) {
      code_.add(cat("call void asm sideeffect \"", hint, " $0\", \"*m\"(ptr elementtype(i8) ", at, ')'));
    };
    const auto size =
        is_block(access) ? parse_number(access.size.text) : stored_bytes(module_, access.data.type);
    if (access.shape == Shape::scattered) {
      // A lane that is switched off may hold any address, but a prefetch never faults.
      const std::string addresses = code_.value("freeze " + spelled(address));
      for (uint64_t lane = 0; lane < lanes_of(address.type).first; ++lane) {
        touch(code_.value(cat("extractelement ", address.type, ' ', addresses, ", i32 ", lane)));
      }
    } else if (size && *size <= 8 * line_bytes) {
      const uint64_t start = looks_ahead(access) ? lookahead_bytes : 0;
      for (uint64_t at = 0; at < std::max<uint64_t>(*size, 1); at += line_bytes)
        touch(offset(address.text, start + at));
    } else {
      code_.add(cat("call void ", helper_prefix, "prefetch(ptr ", address.text, ", i64 ",
                    size ? cat(*size) : wide(access.size), ", i1 ",
                    hint == "prefetcht0" ? "true)" : "false)"));
    }
  }

  void stream(const Access& access) {
    const std::string& to = access.destination->text;
    if (access.shape == Shape::plain) return store(to, access.data);
    if (access.shape == Shape::masked) return store_masked(access);
    if (access.shape == Shape::scattered) return store_scattered(access);
    const auto size = parse_number(access.size.text).value_or(0);
    if (access.shape == Shape::copy &&
        (size == 4 || size == 8 || (size != 0 && size % 16 == 0 && size <= 64))) {
      const std::string type = size < 16 ? cat('i', 8 * size) : cat('<', size / 8, " x i64>");
      return store(to, {type, code_.value(cat("load ", type, ", ptr ", access.source->text, ", align 1"))});
    }
    if (access.shape == Shape::copy) return copy(to, access.source->text, wide(access.size), true);
    const std::string pattern = code_.temporary("[16 x i8]");
    const std::string first =
        code_.value(cat("insertelement <16 x i8> poison, ", spelled(access.data), ", i32 0"));
    const std::string all =
        code_.value(cat("shufflevector <16 x i8> ", first, ", <16 x i8> poison, <16 x i32> zeroinitializer"));
    code_.add(cat("store <16 x i8> ", all, ", ptr ", pattern, ", align 16"));
    copy(to, pattern, wide(access.size), false);
  }

  // The widest non-temporal store that fits `bytes` a whole number of times; 0 if no vector store does.
  static uint64_t vector_bytes(int level, uint64_t bytes) {
    const uint64_t widest = level >= 4 ? 64 : level == 3 ? 32 : 16;
    return bytes % 16 != 0 || bytes == 0 ? 0 : std::min(widest, uint64_t{1} << std::countr_zero(bytes));
  }

 private:
  std::string offset(const std::string& address, uint64_t bytes) {
    return bytes == 0 ? address : code_.value(cat("getelementptr i8, ptr ", address, ", i64 ", bytes));
  }

  std::string wide(const Value& number) {
    return number.type == "i64" ? number.text : code_.value(cat("zext ", spelled(number), " to i64"));
  }

  std::string as_type(Value value, const std::string& type) {
    if (const auto [lanes, element] = lanes_of(value.type); element == "ptr") {
      const std::string integers = lanes == 0 ? "i64" : cat('<', lanes, " x i64>");
      value = {integers, code_.value(cat("ptrtoint ", spelled(value), " to ", integers))};
    }
    return code_.value(cat("bitcast ", spelled(value), " to ", type));
  }

  std::string on_stack(const Value& value) {
    std::string address = code_.temporary(value.type);
    code_.add(cat("store ", spelled(value), ", ptr ", address, ", align 16"));
    return address;
  }

  void copy(const std::string& to, const std::string& from, const std::string& size, bool advances) {
    code_.add(cat("call void ", helper_prefix, "stream(ptr ", to, ", ptr ", from, ", i64 ", size, ", i64 ",
                  advances ? -1 : 0, ')'));
  }

  void choose(const std::string& condition, const std::function<void()>& usual,
              const std::function<void()>& rare) {
    const std::array labels{code_.label(), code_.label(), code_.label()};
    code_.add(cat("br i1 ", condition, ", label ", labels[0], ", label ", labels[1],
                  R"(, !prof !{!"branch_weights", i32 1000, i32 1})"));
    for (size_t way = 0; way < 2; ++way) {
      code_.start(labels[way]);
      way == 0 ? usual() : rare();
      code_.add("br label " + labels[2]);
    }
    code_.start(labels[2]);
  }

  void move(std::string_view mnemonic, char constraint, const std::string& to, const Value& value) {
    code_.add(cat("call void asm sideeffect \"", mnemonic, " $1, $0\", \"=*m,", constraint,
                  "\"(ptr elementtype(", value.type, ") ", to, ", ", spelled(value), ')'));
  }

  void store(const std::string& to, const Value& value) {
    const uint64_t bytes = stored_bytes(module_, value.type);
    const std::string element = lanes_of(value.type).second;
    const bool simple = element.find_first_of("%{[") == std::string::npos &&
                        (!element.starts_with('i') || parse_number(element.substr(1)).value_or(1) % 8 == 0);
    const uint64_t piece = vector_bytes(level_, bytes);
    const auto slowly = [&] { copy(to, on_stack(value), cat(bytes), true); };
    if (simple && (bytes == 4 || bytes == 8)) {
      const std::string type = cat('i', 8 * bytes);
      return move("movnti", 'r', to, {type, as_type(value, type)});
    }
    if (!simple || piece == 0) return slowly();
    const std::string low = code_.value(cat("and i64 ", as_type({"ptr", to}, "i64"), ", ", piece - 1));
    choose(
        code_.value(cat("icmp eq i64 ", low, ", 0")), [&] { store_aligned(to, value, bytes, piece); },
        slowly);
  }

  void store_aligned(const std::string& to, const Value& value, uint64_t bytes, uint64_t piece) {
    const std::string type = cat('<', bytes / 8, " x i64>");
    const std::string words = as_type(value, type);
    for (uint64_t at = 0; at < bytes; at += piece) {
      std::vector<std::string> lanes;
      for (uint64_t word = at / 8; word < (at + piece) / 8; ++word) lanes.push_back(cat("i32 ", word));
      const std::string part = code_.value(cat("shufflevector ", type, ' ', words, ", ", type, " poison, <",
                                               piece / 8, " x i32> <", join(lanes), '>'));
      move(level_ >= 3 ? "vmovntdq" : "movntdq", 'x', offset(to, at), {cat('<', piece / 8, " x i64>"), part});
    }
  }

  // A bit for each lane, in 64 at a time.
  void for_each_mask_word(const Value& mask, const std::function<void(uint64_t, const std::string&)>& visit) {
    const uint64_t lanes = lanes_of(mask.type).first;
    const std::string type = cat('i', lanes);
    const std::string bits = as_type(mask, type);
    for (uint64_t lane = 0; lane < lanes; lane += 64) {
      const std::string rest = code_.value(cat("lshr ", type, ' ', bits, ", ", lane));
      visit(lane, lanes == 64
                      ? rest
                      : code_.value(cat(lanes < 64 ? "zext " : "trunc ", type, ' ', rest, " to i64")));
    }
  }

  void store_masked(const Access& access) {
    const std::string type = cat('i', lanes_of(access.mask.type).first);
    const uint64_t bytes = stored_bytes(module_, lanes_of(access.data.type).second);
    const std::string& to = access.destination->text;
    choose(
        code_.value(cat("icmp eq ", type, ' ', as_type(access.mask, type), ", -1")),
        [&] { store(to, access.data); },
        [&] {
          const std::string from = on_stack(access.data);
          for_each_mask_word(access.mask, [&](uint64_t lane, const std::string& bits) {
            const std::string start = offset(to, lane * bytes);
            code_.add(cat("call void ", helper_prefix, "stream.masked(ptr ", start, ", ptr ",
                          offset(from, lane * bytes), ", i64 ", bytes, ", i64 ", bits, ')'));
          });
        });
  }

  void store_scattered(const Access& access) {
    const auto [lanes, element] = lanes_of(access.data.type);
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      const auto of = [&](const Value& vector) {
        return code_.value(cat("extractelement ", spelled(vector), ", i32 ", lane));
      };
      choose(
          of(access.mask),
          [&, &type = element] {
            const std::string to = of(*access.destination);
            store(to, {type, of(access.data)});
          },
          [] {});
    }
  }

  const Module& module_;
  int level_;
  Replacement& code_;
};

// Non-temporal stores are outside the processor's ordinary order, so whatever publishes stores must wait for
// them.
void add_fences(Function& function, bool at_return) {
  for (Block& block : function.blocks) {
    for (size_t at = 0; at < block.instructions.size(); ++at) {
      const Instruction& instruction = block.instructions[at];
      const std::string& text = instruction.text;
      const bool releases =
          instruction.opcode != "load" && text.find("\"singlethread\"") == std::string::npos &&
          (has_word(text, "release") || has_word(text, "acq_rel") || has_word(text, "seq_cst"));
      if (releases || (at_return && instruction.opcode == "ret")) insert_lines(block, at++, store_fence);
    }
  }
}

class X86Emitter : public Emitter {
 public:
  explicit X86Emitter(int level) : level_(level) {}

  std::string_view name() const override { return "host"; }

  Policy supported() const override {
    constexpr cp_access_flags_t anywhere = CP_ACCESS_CACHED | CP_ACCESS_VOLATILE;
    if (level_ == 0) return {anywhere, anywhere};
    return {anywhere | CP_ACCESS_STREAM | CP_ACCESS_KEEP, anywhere | CP_ACCESS_KEEP | non_temporal};
  }

  std::string why_unsupported(cp_access_flags_t flags) const override {
    if (flags & CP_ACCESS_KEEP_SHARE) return std::string(no_shares);
    if (level_ == 0) return "cache hints are implemented for x86-64 only";
    return flags & CP_ACCESS_BYPASS_L1 ? "x86-64 has no access that skips only the first cache"
                                       : "an x86-64 load of ordinary memory cannot bypass the caches";
  }

  Rewrite rewrite(const Module& module, const Access& access, cp_access_kind_t kind,
                  cp_access_flags_t flags) const override {
    const bool loads = kind == CP_ACCESS_KIND_LOAD;
    Rewrite result{.applied = flags & (loads ? supported().load : supported().store)};
    if (result.applied != flags) result.reason = why_unsupported(flags & ~result.applied);
    if (loads && level_ != 0 && (flags & CP_ACCESS_BYPASS_L2) &&
        !(flags & (CP_ACCESS_KEEP | CP_ACCESS_CACHED))) {
      result.applied |= CP_ACCESS_STREAM;
    }
    if (!loads && (result.applied & non_temporal)) {
      if (access.shape == Shape::move ||
          (access.shape == Shape::masked && lanes_of(access.data.type).second == "i1")) {
        result.applied &= ~non_temporal;
        result.reason = "it has no non-temporal form";
        result.refusal = CP_RESULT_ERROR_POLICY_REFUSED;
      } else if (result.applied & (CP_ACCESS_KEEP | CP_ACCESS_CACHED)) {
        result.applied &= ~(CP_ACCESS_KEEP | CP_ACCESS_CACHED);
        result.reason = "a non-temporal store takes its line out of the caches";
      }
    }
    if (result.applied != flags)
      result.outcome = result.applied == 0 ? CP_OUTCOME_UNSUPPORTED : CP_OUTCOME_APPROXIMATED;
    if (result.applied != 0) result.after = describe(module, access, kind, result.applied);
    return result;
  }

  void emit(const Module& module, const Access& access, Policy applied, Replacement& code) const override {
    Writer writer(module, level_, code);
    if (access.source)
      writer.prefetch(access, *access.source, prefetch_for(CP_ACCESS_KIND_LOAD, applied.load));
    if (access.destination)
      writer.prefetch(access, *access.destination, prefetch_for(CP_ACCESS_KIND_STORE, applied.store));
    if (applied.store & non_temporal) {
      writer.stream(access);
      if (applied.store & CP_ACCESS_VOLATILE) code.add(std::string(store_fence));
      return;
    }
    std::vector<std::string_view> parts = split_list(access.instruction->text);
    std::erase_if(parts, [](std::string_view part) { return part.starts_with("!nontemporal "); });
    std::string text = join(parts);
    if (((applied.load | applied.store) & CP_ACCESS_VOLATILE) && access.shape == Shape::plain) {
      text.insert(access.instruction->opcode.size(), " volatile");
    }
    code.add(access.instruction->result.empty() ? text : cat(access.instruction->result, " = ", text));
  }

  void finish(Module& module, const std::vector<std::string>& kernels) const override {
    std::vector<std::string> functions;
    std::ranges::transform(module.functions, std::back_inserter(functions), &Function::name);
    const std::set<std::string> used = reachable(module, functions);
    Module helpers = parse("x86_streaming.ll", embedded::x86_streaming);
    const std::set<std::string> needed = reachable(helpers, {used.begin(), used.end()});
    for (Function& helper : helpers.functions) {
      if (needed.contains(helper.name) && module.function(helper.name) == nullptr)
        module.functions.push_back(std::move(helper));
    }
    std::set<std::string> streaming;
    for (const Function& function : module.functions) {
      const auto streams = [](const Instruction& each) {
        return each.callee == "asm" && each.text.find("movnt") != std::string::npos;
      };
      if (any_instruction(function, streams)) streaming.insert(function.name);
    }
    std::map<std::string, bool> fenced;
    const References references(module);
    for (const std::string& kernel : kernels) {
      const std::set<std::string> reached = references.from({kernel});
      if (std::ranges::none_of(reached, [&](const std::string& name) { return streaming.contains(name); }))
        continue;
      for (const std::string& name : reached) fenced[name] |= name == kernel;
    }
    for (Function& function : module.functions) {
      if (fenced.contains(function.name)) add_fences(function, fenced[function.name]);
    }
  }

 private:
  std::string describe(const Module& module, const Access& access, cp_access_kind_t kind,
                       cp_access_flags_t flags) const {
    const bool is_volatile = (flags & CP_ACCESS_VOLATILE) != 0;
    if (kind == CP_ACCESS_KIND_STORE && (flags & non_temporal)) {
      return streaming_form(module, access) + (is_volatile ? "; sfence" : "");
    }
    const std::string hint = prefetch_for(kind, flags);
    const char* where = access.shape == Shape::scattered ? " of each lane; " : "; ";
    return cat(hint,
               hint.empty()          ? ""
               : looks_ahead(access) ? cat(' ', lookahead_bytes, " bytes ahead; ")
                                     : where,
               is_volatile && access.shape == Shape::plain ? "volatile " : "ordinary ",
               kind == CP_ACCESS_KIND_LOAD ? "load" : "store");
  }

  std::string streaming_form(const Module& module, const Access& access) const {
    if (is_block(access)) return "movntdq, movnti or maskmovdqu, as size and alignment allow";
    const bool scatters = access.shape == Shape::scattered;
    const uint64_t bytes =
        stored_bytes(module, scatters ? lanes_of(access.data.type).second : access.data.type);
    if (const uint64_t piece = Writer::vector_bytes(level_, bytes)) {
      return cat(level_ >= 3 ? "vmovntdq" : "movntdq", " of ", piece, " bytes (narrower if unaligned",
                 access.shape == Shape::masked ? " or partial)" : ")");
    }
    return cat(bytes % 4 == 0 ? "movnti"
               : bytes < 4    ? "maskmovdqu"
                              : "movnti and maskmovdqu",
               scatters ? " for each lane" : "");
  }

  int level_;
};

}  // namespace

std::unique_ptr<Emitter> x86_emitter(int level) { return std::make_unique<X86Emitter>(level); }

}  // namespace cp::policy::llvm
