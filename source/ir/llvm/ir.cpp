#include "ir/llvm/ir.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace cp::llvm {
namespace {

[[noreturn]] void malformed(std::string_view what, std::string_view text) {
  fail(CP_RESULT_ERROR_INVALID_IMAGE, what, " '", text.substr(0, 80), "'");
}

bool is_numbered(std::string_view name) { return name.size() > 1 && parse_number(name.substr(1)); }

// Whether `name`, a part of `text`, is a type. %0 may be a type or a value, so only its neighbours tell.
bool stands_as_type(std::string_view text, std::string_view name) {
  const std::string_view before = trim(text.substr(0, name.data() - text.data()));
  const std::string_view word = before.substr(before.rfind(' ') + 1);
  std::string_view after = text.substr(name.data() + name.size() - text.data());
  const std::string_view next = take_token(after);
  if (word == "label") return false;
  return before.ends_with('(') || before.ends_with('{') || next == "}" || next.find_first_of("%@[{") == 0 ||
         is_one_of(next, {"zeroinitializer", "poison", "undef"}) ||
         is_one_of(word, {"alloca", "load", "volatile", "getelementptr", "inbounds", "nusw", "nuw", "x"});
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), lines_(split(without_bom(text), '\n')) {}

  uint32_t line_number() const { return static_cast<uint32_t>(next_); }

  void read_module(Module& module) {
    for (auto line = next_line(); !line.empty(); line = next_line()) {
      std::string_view rest = line;
      const std::string first(take_token(rest));
      if (first == "define" || first == "declare") {
        module.functions.push_back(read_function(rest, first == "define", module));
      } else if (first == "attributes") {
        const std::string name(take_token(rest));
        module.attributes[name] = after_equals(rest);
      } else if (first[0] == '@') {
        module.globals.push_back(read_global(first, after_equals(rest)));
      } else if (first[0] == '%') {
        rest = after_equals(rest);
        take_token(rest);
        module.types[first] = trim(rest);
      } else if (first[0] == '!') {
        module.metadata.emplace_back(first, after_equals(rest));
      } else if (first == "target" || first == "source_filename" || first == "module" || first[0] == '$') {
        if (take_token(rest) == "triple") module.triple = symbol_of(cat('@', after_equals(rest)));
        module.header.emplace_back(line);
      } else {
        malformed("this is not LLVM IR text:", line);
      }
    }
  }

 private:
  // The next line that is not blank, without its comment. Empty at the end.
  std::string_view next_line() {
    while (next_ < lines_.size()) {
      const auto line = without_comment(lines_[next_++]);
      // `uselistorder` is skipped: it only makes a compiler's runs repeatable, and any edit voids it.
      if (!line.empty() && !line.starts_with("uselistorder ")) return line;
    }
    return {};
  }

  static std::string_view after_equals(std::string_view text) {
    if (take_token(text) != "=") malformed("expected '=' before", text);
    return trim(text);
  }

  static Global read_global(const std::string& name, std::string_view text) {
    std::string_view rest = text;
    std::string_view token = take_token(rest);
    while (!token.empty() && !is_one_of(token, {"global", "constant", "alias", "ifunc"}))
      token = take_token(rest);
    Global global{name, std::string(trim(text.substr(0, token.data() - text.data()))), std::string(token)};
    global.type = take_type(rest);
    if (global.type.empty()) malformed("malformed global", name);
    if (!rest.empty() && rest[0] == ' ' && global.kind != "alias") global.value = take_value(rest);
    global.suffix = rest;
    return global;
  }

  Function read_function(std::string_view text, bool defined, const Module& module) {
    Function function;
    std::string_view rest = text;
    std::string_view name = take_token(rest);
    while (!name.empty() && name[0] != '@') name = take_token(rest);
    const std::string_view list = take_token(rest);
    if (!list.starts_with('(') || !list.ends_with(')') || defined != rest.ends_with('{')) {
      malformed("malformed function header", text);
    }
    function.prefix = trim(text.substr(0, name.data() - text.data()));
    function.name = name;
    function.suffix = trim(rest.substr(0, rest.size() - (defined ? 1 : 0)));
    function.subprogram = detach(function.suffix, "!dbg");
    size_t unnamed = 0;
    for (std::string_view piece : split_list(inside(list))) {
      Function::Parameter parameter{std::string(piece == "..." ? take_token(piece) : take_type(piece))};
      std::string_view after = piece;
      parameter.name = take_value(after);
      parameter.attributes = trim(piece.substr(0, piece.size() - after.size() - parameter.name.size()));
      parameter.named = !parameter.name.empty() && !is_numbered(parameter.name);
      if (defined && !parameter.named && parameter.type != "...") parameter.name = named(cat('%', unnamed++));
      function.parameters.push_back(std::move(parameter));
    }
    if (defined) read_body(function, named(cat('%', unnamed)), module);
    return function;
  }

  void read_body(Function& function, const std::string& entry, const Module& module) {
    for (auto line = next_line(); line != "}"; line = next_line()) {
      if (line.empty()) malformed("the text ends inside the function", function.name);
      if (line.ends_with(':')) {
        function.blocks.push_back({named(cat('%', line.substr(0, line.size() - 1)))});
        continue;
      }
      if (function.blocks.empty()) function.blocks.push_back({entry});
      const uint32_t number = line_number();
      std::string whole(line);
      // A switch's cases may take a line each, and metadata may follow them.
      while (whole.starts_with("switch ") && !line.empty() && line.find(']') == std::string_view::npos) {
        line = next_line();
        whole += cat(' ', line);
      }
      const auto give_name = [&](std::string_view name) {
        return module.types.contains(name) && stands_as_type(whole, name) ? std::string(name) : named(name);
      };
      function.blocks.back().instructions.emplace_back(replace_names(whole, "%", give_name), number);
    }
    check_blocks(function);
  }

  static void check_blocks(const Function& function) {
    if (function.blocks.empty()) malformed("no body in the function", function.name);
    std::set<std::string_view> labels;
    for (const Block& block : function.blocks) {
      if (!labels.insert(block.label).second) malformed("two blocks have the label", block.label);
    }
    for (const Block& block : function.blocks) {
      if (block.instructions.empty() ||
          !is_one_of(block.instructions.back().opcode, {"br", "switch", "ret", "unreachable"})) {
        malformed("no terminator in the block", block.label);
      }
      for (const Instruction& instruction : block.instructions) {
        for (const std::string& label : instruction.labels) {
          if (!labels.contains(label)) malformed("no block has the label", label);
        }
      }
    }
  }

  std::string named(std::string_view name) {
    if (!is_numbered(name)) return std::string(name);
    if (prefix_.empty()) {
      // Choose a prefix that the text lacks, since it may hold names that an earlier parse gave.
      prefix_ = "%-";
      while (text_.find(prefix_ + "v") != std::string_view::npos && prefix_.size() < 64) prefix_ += '-';
      prefix_ += 'v';
    }
    return cat(prefix_, name.substr(1));
  }

  std::string_view text_;
  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  std::string prefix_;
};

void print_function(const Function& function, std::string& text) {
  std::vector<std::string> parameters;
  parameters.reserve(function.parameters.size());
  for (const auto& [type, attributes, name, named] : function.parameters) {
    parameters.emplace_back(trim(cat(type, attributes.empty() ? "" : " ", attributes, ' ', name)));
  }
  text += cat(function.blocks.empty() ? "\ndeclare " : "\ndefine ", function.prefix, ' ', function.name, '(',
              join(parameters), ") ", function.suffix, function.subprogram.empty() ? "" : " !dbg ",
              function.subprogram, function.blocks.empty() ? "\n" : " {\n");
  for (const Block& block : function.blocks) {
    text += cat(block.label.substr(1), ":\n");
    for (const Instruction& instruction : block.instructions) text += cat("  ", instruction.str(), '\n');
  }
  if (!function.blocks.empty()) text += "}\n";
}

}  // namespace

uint32_t Global::address_space() const {
  return static_cast<uint32_t>(parse_number(inside(find_word(prefix, "addrspace"))).value_or(0));
}

const Function* Module::function(std::string_view function_name) const {
  const auto found = std::ranges::find(functions, function_name, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

void Module::declare(std::string_view declaration) {
  Function declared = parse_function(declaration);
  if (function(declared.name) == nullptr) functions.push_back(std::move(declared));
}

std::string Module::add_metadata(std::string_view node) {
  uint64_t number = 0;
  for (const auto& entry : metadata) {
    if (const auto used = parse_number(entry.first.substr(1))) number = std::max(number, *used + 1);
  }
  std::string self = cat('!', number);
  metadata.emplace_back(self, renamed(node, {{"!self", self}}));
  return self;
}

Module parse(std::string name, std::string_view text) {
  Module module{std::move(name)};
  Parser parser(text);
  try {
    parser.read_module(module);
  } catch (const Error& error) {
    fail(error.code(), module.name, ':', parser.line_number(), ": ", error.what());
  }
  return module;
}

Function parse_function(std::string_view text) {
  return std::move(parse("generated code", text).functions.at(0));
}

std::string print(const Module& module) {
  std::string text;
  for (const std::string& line : module.header) text += line + '\n';
  for (const auto& [name, body] : module.types) text += cat(name, " = type ", body, '\n');
  for (const Global& global : module.globals) {
    text += cat(global.name, " = ", global.prefix, ' ', global.kind, ' ', global.type,
                global.value.empty() ? "" : " ", global.value, global.suffix, '\n');
  }
  for (const Function& function : module.functions) print_function(function, text);
  text += '\n';
  for (const auto& [name, group] : module.attributes) text += cat("attributes ", name, " = ", group, '\n');
  for (const auto& [name, node] : module.metadata) text += cat(name, " = ", node, '\n');
  return text;
}

}  // namespace cp::llvm
