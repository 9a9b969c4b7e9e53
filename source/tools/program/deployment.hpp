// What `cpctl exec` answers: it applies policy lines to a program's code, and keeps account of each line.
#pragma once

#include <optional>
#include <set>

#include "policy/syntax/rule.hpp"
#include "tools/program/images.hpp"
#include "tools/program/server.hpp"

namespace cp::tools {

class Deployment : public Service {
 public:
  // Fails if a file cannot be read, or a line does not parse.
  Deployment(const Strings& policies, const Strings& files);

  // The CUDA runtime loads code at its first launch, and the program then waits for cpctl. So while the
  // driver starts, work_ahead() takes the builds of this program's own code from the cache.
  void expect(std::string program) { program_ = std::move(program); }
  bool work_ahead() override;

  preload::LoadRequest::Reply load(const preload::LoadRequest& request) override;
  preload::KernelRequest::Reply kernel(const preload::KernelRequest& request) override;
  std::string plain(const preload::PlainRequest& request) override;
  void note(const preload::SizeRequest& request) override;

  std::string report() const;
  // What the user should know even without the report.
  Strings warnings() const;

 private:
  struct Line {
    std::string text() const { return cat(rule.source, ": ", to_string(rule)); }

    policy::Rule rule;
    // It is from --policy and has no wildcard, so a kernel that it names must have its operand.
    bool exact = false;
    bool matched = false;
  };
  struct File {
    std::string name;
    std::string text;
  };
  // What became of an image.
  struct Outcome {
    Program built;                  // Empty if it is loaded as it is.
    std::set<std::string> changed;  // The symbols of kernels that have policies at every size.
    std::string report;
  };
  // A line that a kernel cannot take, should it be launched with one of these sizes.
  struct Refusal {
    uint64_t image;
    preload::Clone sizes;
    std::string message;
  };

  void build_ahead(const preload::LoadRequest& request);
  Outcome apply(const ShownImage& image);
  std::vector<Line*> lines_naming(const ShownImage& image);
  Program build(const ShownImage& image, const std::vector<Line*>& naming, cp_build_flags_t flags = 0) const;
  std::vector<preload::Clone> refuse_lines(const preload::KernelRequest& request);
  void give_up(Line& line, const std::string& what, const std::string& cause);
  bool is_for_a_gpu_seen(const Line& line) const;
  Strings missed_sizes() const;

  std::vector<File> files_;
  std::vector<Line> lines_;
  Images images_;
  std::string program_;
  std::optional<std::deque<preload::LoadRequest>> expected_;
  std::map<uint64_t, Outcome> outcomes_;
  std::vector<Refusal> refusals_;
  std::set<uint32_t> architectures_;
  std::map<std::string, preload::SizeRequest> sizes_;  // By symbol: a launch that had a clone, if any had.
  std::set<std::string> symbols_;                      // Of the kernels that the program has used.
  std::set<std::string> failures_;                     // The report's lines about what was not applied.
};

}  // namespace cp::tools
