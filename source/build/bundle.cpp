#include "build/bundle.hpp"

#include <sha2.h>

#include <array>
#include <limits>

#include "support/error.hpp"

namespace cp::build {
namespace {

// Stored bundles must keep opening: a change to any list of fields below, or to what an adapter expects of
// stored code, needs a new version that is read beside this one. docs/compatibility.md has the steps.
// Version 2 has the same fields, and may have policies of version 2. Only an entry that does is written as
// such.
constexpr uint64_t format_version = 2;

// A job's instances are stored among its options, as --instance=SYMBOL=NAME.
constexpr std::string_view instance_start = "--instance=";

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

// A stored job is a translated one, whose options hold those of its units.
// clang-format off
void fields(auto& io, Is<Unit::ParameterNames> auto& x) { io(x.kernel, x.names); }
void fields(auto& io, Is<Unit> auto& x) { io(x.name, x.format, x.code, x.parameter_names); }
void fields(auto& io, Is<Constant> auto& x) { io(x.id, x.bytes); }
void fields(auto& io, Is<Job> auto& x, auto& options) { io(x.target, x.units, options, x.rules, x.managed, x.constants); }
void fields(auto& io, Is<KernelInfo::Parameter> auto& x) { io(x.name, x.offset, x.size, x.pointer); }
void fields(auto& io, Is<KernelInfo> auto& x) { io(x.symbol, x.parameters, x.shared_parameter); }
void fields(auto& io, Is<VariableInfo> auto& x) { io(x.symbol, x.size, x.constant, x.external, x.initialised); }
void fields(auto& io, Is<policy::Entry> auto& x) {
  io(x.kernel, x.variant, x.operand, x.kind, x.outcome, x.requested, x.applied, x.location, x.before, x.after, x.reason);
}
void fields(auto& io, Is<Artifact> auto& x) {
  io(x.job, x.target, x.binary, x.lowered, x.kernels, x.variables, x.report.entries, x.report.unmatched, x.log);
}
// clang-format on

template <Number Value>
constexpr uint64_t largest() {
  return std::is_enum_v<Value> ? INT32_MAX : static_cast<uint64_t>(std::numeric_limits<Value>::max());
}

std::string sha256(std::string_view bytes) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  return SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digits.data());
}

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string bytes;

 private:
  void put(const Number auto& value) {
    for (int shift = 0; shift < 64; shift += 8)
      bytes += static_cast<char>(static_cast<uint64_t>(value) >> shift);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const policy::Rule& rule) {
    (*this)(policy::to_string(rule), rule.variant, rule.optional, rule.source);
  }
  void put(const Job& job) {
    Strings options = job.options;
    for (const auto& [name, symbol] : job.instances)
      options.push_back(cat(instance_start, symbol, '=', name));
    fields(*this, job, options);
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& item : items) put(item);
  }
  void put(const auto& record) { fields(*this, record); }
};

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& name) : rest_(bytes), name_(name) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool done() const { return rest_.empty(); }

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) refuse("truncated");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t number() {
    uint64_t value = 0;
    const std::string_view bytes = take(sizeof value);
    for (size_t i = sizeof value; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[i]);
    return value;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the bundle ", name_, " is ", cause);
  }

 private:
  template <Number Value>
  void get(Value& value) {
    const uint64_t read = number();
    if (read > largest<Value>()) refuse("damaged: a value is out of range");
    value = static_cast<Value>(read);
  }
  void get(std::string& text) { text = take(number()); }
  void get(policy::Rule& rule) {
    const std::string_view text = take(number());
    std::vector<policy::Rule> parsed;
    try {
      parsed = policy::parse_rules(text, "a policy");
    } catch (const Error& error) {
      refuse(cat("damaged: ", error.what()));
    }
    if (parsed.size() != 1) refuse("damaged: a policy is not one line");
    rule = parsed[0];
    (*this)(rule.variant, rule.optional, rule.source);
  }
  void get(Job& job) {
    Strings options;
    fields(*this, job, options);
    for (std::string& option : options) {
      const size_t equals = option.find('=', instance_start.size());
      if (option.starts_with(instance_start) && equals != option.npos) {
        job.instances.push_back(
            {option.substr(equals + 1), option.substr(0, equals).substr(instance_start.size())});
      } else {
        job.options.push_back(std::move(option));
      }
    }
  }
  template <class Item>
  void get(std::vector<Item>& items) {
    // Growing item by item lets a false count run into the end of the input, not out of memory.
    for (uint64_t count = number(); count > 0; --count) get(items.emplace_back());
  }
  void get(auto& record) { fields(*this, record); }

  std::string_view rest_;
  const std::string& name_;
};

}  // namespace

std::string write_bundle(const Artifact& artifact) {
  Writer payload;
  payload(artifact);
  Writer entry{std::string(bundle_magic)};
  entry(policy::format_version(artifact.job.rules), sha256(payload.bytes), payload.bytes);
  return std::move(entry.bytes);
}

std::vector<Artifact> read_bundle(std::string_view bytes, const std::string& name) {
  std::vector<Artifact> artifacts;
  Reader bundle(bytes, name);
  do {
    if (bundle.take(bundle_magic.size()) != bundle_magic) bundle.refuse("damaged: an entry lacks its mark");
    const uint64_t version = bundle.number();
    if (version == 0) bundle.refuse("damaged: there is no version 0");
    if (version > format_version) {
      bundle.refuse(cat("of version ", version, ", and this libcp reads up to version ", format_version,
                        "; use a newer libcp"));
    }
    const std::string_view checksum = bundle.take(bundle.number());
    const std::string_view payload = bundle.take(bundle.number());
    if (checksum != sha256(payload)) bundle.refuse("damaged: its checksum does not match");
    Reader entry(payload, name);
    entry(artifacts.emplace_back());
    if (!entry.done()) entry.refuse("damaged: an entry goes on after its last field");
  } while (!bundle.done());
  return artifacts;
}

std::string fingerprint(const Job& job, const std::vector<std::string>& surroundings) {
  Writer everything;
  everything(format_version, job, surroundings);
  for (const Unit& unit : job.units) everything(unit.options);
  return sha256(everything.bytes);
}

}  // namespace cp::build
