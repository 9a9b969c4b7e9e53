// Turns the times of launches into samples of what a whole run would take with each candidate.
// Each launch is compared with its usual time, and a sample is the plain run's time scaled by those ratios.
#pragma once

#include "tools/program/profile.hpp"

namespace cp::tools {

class Samples {
 public:
  // A round must have a turn of every candidate at each of the `needed` units.
  Samples(const Profile& profile, size_t candidates, std::set<uint32_t> needed);

  // Adds one run, which took these turns.
  void add(std::span<const preload::Timing> timings, std::span<const uint32_t> turns);

  // Whether the candidate has had a turn at each needed unit.
  bool has(size_t candidate) const;
  // Those that have not, and have not failed.
  std::vector<uint32_t> waiting() const;
  // Marks the waiting ones as failed, so that they count as slow.
  void give_up_missing();
  // How many turns the first round still lacks.
  size_t missing() const;
  // How many rounds there are times for.
  size_t rounds_possible() const;
  // Deals the turns into rounds, and gives the seconds of each candidate in each round.
  std::vector<std::vector<double>> rounds(size_t count) const;

 private:
  // One unit's launches in one turn.
  struct Turn {
    double ratio() const { return measured / usual; }
    void operator+=(const Turn& more) {
      measured += more.measured;
      usual += more.usual;
    }

    double measured = 0;
    double usual = 0;
  };
  static double ratio_of(const std::vector<Turn>& turns, size_t round, size_t count);

  const Profile& profile_;
  std::set<uint32_t> needed_;
  std::vector<bool> failed_;                                  // For each candidate.
  std::map<uint32_t, std::vector<std::vector<Turn>>> turns_;  // By unit, and then candidate.
};

}  // namespace cp::tools
