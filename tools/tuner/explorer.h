#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/outline.h"
#include "tools/tuner/lab.h"

namespace sqlc::tuner {

// Finds out whether an outline is good. The explorer only proposes.
class Judge {
 public:
  virtual ~Judge() = default;

  enum class Verdict : uint8_t { kKnown, kWorse, kClose, kBest };
  virtual Verdict judge(const hints::Outline& pins) = 0;
  // The blocks that the best text so far pins.
  virtual const hints::Outline& best() const = 0;
  virtual bool has_time() const = 0;
  // How long a run that only counts rows may take.
  virtual double seconds_to_count() const = 0;
};

// Proposes outlines for a text without join hints: what the join search picks once it knows the
// real row counts, and then the neighbours of the best so far, the cheapest first.
class Explorer {
 public:
  // `settings` are those to search under. The real data is `scale` times as large.
  Explorer(Lab& lab, const BoundText& text, Settings settings, double scale = 1);

  // What the search picks from its estimates alone.
  const hints::Outline& first() const { return first_; }
  // Ends after `patience` trials in a row that gain nothing.
  void explore(Judge& judge, size_t patience);

 private:
  std::optional<OutlinedQuery> plan(const hints::Outline& pins, const Settings& settings,
                                    joins::Study& study);
  hints::Outline search(const hints::Outline& pins, std::optional<joins::Study::Variant> variant);
  hints::Outline trees_of_best(const Judge& judge) const;
  Judge::Verdict propose(Judge& judge, const hints::Outline& trees, bool block_by_block);

  void follow_counts(Judge& judge);
  void count_rows(const hints::Outline& trees, double seconds);
  void learn(size_t graph, const joins::LeafSet& leaves, double rows, bool exact);
  bool improve_method(Judge& judge);
  bool improve_tree(Judge& judge, size_t patience);

  Lab& lab_;
  const BoundText& text_;
  Settings settings_;
  double scale_;
  hints::Outline first_;
  std::vector<hints::Outline> counted_;
  std::map<size_t, std::vector<joins::Study::Count>> counts_;
};

// The text with a leading hint for each of these blocks.
std::string pinned_text(const BoundText& text, const hints::Outline& pins);

}  // namespace sqlc::tuner
