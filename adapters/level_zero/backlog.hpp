// The commands of a list that libcp has not given to the driver yet, because they follow a host function.
//
// All lists of a device feed one engine, which takes their commands in the order that they were appended. A
// list that waited there for a host function would stop every other list. So the commands after a host
// function wait here, and so do those of other lists that depend on them.
#pragma once

#include <list>

#include "level_zero/events.hpp"
#include "level_zero/list.hpp"

namespace cp::level_zero {

// The backlogs of a process share one lock, which only a list that has a backlog takes.
class Backlog {
 public:
  struct Step {
    std::string_view what;
    List::Command command;
    std::shared_ptr<Signal> awaited;    // The step stays here for as long as this is withheld.
    std::shared_ptr<Signal> signalled;  // This is withheld for as long as the step stays here.
  };

  explicit Backlog(const List& list) : list_(list) {}
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  ~Backlog();

  // These need the list's lock. While the backlog is empty, the list may call the driver itself.
  bool is_empty() const { return !holding_; }
  void add(Step step);
  void wait_until_empty() const { holding_.wait(true); }

  // The application's own commands cannot wait here, so before it gets a native list or event, the steps
  // that lead up to it go to the driver at once. The engine then does wait for their host functions.
  void flush();
  static void flush_up_to(Signal& signal);

  // A host function of this list has ended, with `failure` if it could not run. Signals `resume`, and gives
  // the driver the steps of every backlog that this frees.
  void resume(Signal& resume, const std::exception_ptr& failure) noexcept;

  // The first failure of a step or a host function, whose caller had already returned. It is permanent.
  std::exception_ptr failure() const { return failed_ ? failure_ : nullptr; }

 private:
  // These need the shared lock.
  bool can_advance() const;
  void advance() noexcept;
  void force_step() noexcept;
  static void force_up_to(Signal& signal) noexcept;
  void note(const std::exception_ptr& failure);

  const List& list_;
  std::list<Step> steps_;
  Backlog* next_ = nullptr;
  std::atomic<bool> holding_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

}  // namespace cp::level_zero
