#include "tune/bench.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tune/statistics.hpp"

namespace cp::tune {
namespace {

constexpr double kSlowSampleSeconds = 0.05;
constexpr size_t kQuickSamples = 3;

}  // namespace

Bench::Bench(const Plan& plan, Runner& runner) : plan_(plan), runner_(runner) { load({Lines{}}); }

std::vector<Copy> Bench::load(const std::vector<Lines>& codes) {
  if (codes.empty()) return {};
  Strings texts(codes.size());
  std::vector<Strings> rules(codes.size());
  std::vector<std::vector<const char*>> pointers(codes.size());
  std::vector<cp_tune_code_t> asked(codes.size());
  std::vector<Copy> copies(codes.size());
  std::vector<std::shared_ptr<std::optional<void*>>> owners;
  owners.reserve(codes.size());
  for (size_t index = 0; index < codes.size(); ++index) {
    texts[index] = plan_.text(codes[index], true);
    for (size_t kernel = 0; kernel < plan_.kernels.size(); ++kernel)
      rules[index].push_back(rules_of(codes[index], kernel));
    pointers[index] = c_strings(rules[index]);
    asked[index] = {texts[index].c_str(), pointers[index].data(), !checked_.contains(texts[index])};
    // Made first, so that nothing can fail between a load and the promise to unload it.
    owners.emplace_back(new std::optional<void*>, [&runner = runner_](const std::optional<void*>* handle) {
      if (*handle) runner.unload(**handle);
      delete handle;
    });
  }
  runner_.load(asked);
  for (size_t index = 0; index < codes.size(); ++index) {
    const cp_tune_code_t& code = asked[index];
    if (code.state == CP_CANDIDATE_STATE_TIMED) *owners[index] = code.handle;
    copies[index] = {code.state, code.hash, {owners[index], code.handle}};
  }
  for (size_t index = 0; index < codes.size(); ++index) {
    const bool ready = copies[index].state == CP_CANDIDATE_STATE_TIMED;
    plan_.require(ready || !codes[index].empty(), "the load callback rejects the unmodified code");
    if (ready) checked_.insert(texts[index]);
  }
  return copies;
}

std::vector<Copy> Bench::admit(const Lines& base, std::vector<Lines>& additions) {
  std::vector<Lines> codes;
  codes.reserve(additions.size());
  for (const Lines& addition : additions) codes.push_back(base + addition);
  std::vector<Copy> copies = load(codes);
  std::vector<size_t> refused;
  codes.clear();
  for (size_t index = 0; index < copies.size(); ++index) {
    if (copies[index].state != CP_CANDIDATE_STATE_REFUSED) continue;
    refused.push_back(index);
    additions[index] = with_best_effort(additions[index]);
    codes.push_back(base + additions[index]);
  }
  const std::vector<Copy> lenient = load(codes);
  for (size_t index = 0; index < refused.size(); ++index) copies[refused[index]] = lenient[index];
  return copies;
}

std::vector<double> Bench::time(const std::vector<const Copy*>& turns, bool cold) {
  std::vector<void*> handles(turns.size());
  std::ranges::transform(turns, handles.begin(), [](const Copy* copy) { return copy->handle.get(); });
  std::vector<double> seconds(turns.size());
  if (!turns.empty()) runner_.time(handles, cold, seconds);
  for (const double sample : seconds)
    plan_.require(sample > 0 && std::isfinite(sample), "the time callback gave a time that is not above 0");
  return seconds;
}

std::optional<std::vector<double>> Bench::time_afresh(const std::vector<Lines>& codes, bool cold) {
  std::vector<size_t> order(codes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random_);
  std::vector<Lines> shuffled(codes.size());
  for (size_t index = 0; index < codes.size(); ++index) shuffled[order[index]] = codes[index];
  const std::vector<Copy> copies = load(shuffled);
  if (std::ranges::any_of(copies, [](const Copy& copy) { return copy.state != CP_CANDIDATE_STATE_TIMED; }))
    return std::nullopt;

  std::vector<const Copy*> turns(copies.size());
  std::ranges::transform(copies, turns.begin(), [](const Copy& copy) { return &copy; });
  std::vector<std::vector<double>> samples(copies.size());
  const double start = now();
  for (size_t pass = 0; pass < kQuickSamples; ++pass) {
    if (pass == 1 && now() - start > kSlowSampleSeconds * double(turns.size())) break;
    std::ranges::shuffle(turns, random_);
    const std::vector<double> seconds = time(turns, cold);
    for (size_t turn = 0; turn < turns.size(); ++turn)
      samples[turns[turn] - copies.data()].push_back(seconds[turn]);
  }
  std::vector<double> result(codes.size());
  for (size_t index = 0; index < codes.size(); ++index) result[index] = median(samples[order[index]]);
  return result;
}

void Bench::show(const char* stage, size_t done, size_t total, double speedup) {
  runner_.show({stage, uint32_t(done), uint32_t(total), speedup});
}

}  // namespace cp::tune
