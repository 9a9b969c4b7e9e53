// Turns the times of launches into samples of what a whole run would take with each candidate.
// Each launch is compared with its usual time, and a sample is the plain run's time scaled by those ratios.
#pragma once

#include "tools/program/profile.hpp"

namespace cp::tools {

class Samples {
 public:
  // A round must have a turn of every candidate at each of the `needed` units. With `by_band`, it
  // must have one in each of their large bands, and a ratio counts only for the band that it was seen in.
  Samples(const Profile& profile, size_t candidates, const std::set<uint32_t>& needed, bool by_band);

  // Adds one run, which took these turns.
  void add(std::span<const preload::Timing> timings, std::span<const uint32_t> turns);

  // From now on, a round may lack every band but each unit's largest.
  void need_only_largest_bands();

  // Whether the candidate has had a turn at each needed unit or band.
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
  // A unit and a band. Without bands, all its launches count as band 0.
  using Part = std::pair<uint32_t, int>;

  // One part's launches in one turn.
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
  Part part_of(uint32_t unit, int band) const { return {unit, by_band_ ? band : 0}; }
  // Among the candidates that have not failed.
  size_t fewest_turns(Part part) const;
  // The parts that have turns for this many rounds, each with the seconds of the plain run that it stands
  // for.
  std::map<Part, double> parts_met(size_t rounds) const;

  const Profile& profile_;
  bool by_band_;
  std::set<Part> needed_;
  std::vector<bool> failed_;                              // For each candidate.
  std::map<Part, std::vector<std::vector<Turn>>> turns_;  // Of each candidate.
};

}  // namespace cp::tools
