#pragma once

#include <set>

#include "model/snapshot.h"
#include "report/link_end.h"

namespace ibx {

// One line: who was asked, by which way, for what, and what happened.
std::string describe(const Failure& failure, const LinkEnds& ends);
// The same for a single failure: each call looks at every node.
std::string describe(const Failure& failure, const Graph& graph, const NodeNameMap& names);
// Each failure by itself, except that ports which were not asked for one reason, such as a missing key, go together.
std::vector<std::vector<const Failure*>> group_by_cause(std::span<const Failure* const> failures);
std::vector<std::vector<const Failure*>> group_by_cause(std::span<const Failure> failures);
// One line for such a group.
std::string describe(std::span<const Failure* const> alike, const LinkEnds& ends);
std::vector<std::string> describe_failures(const Snapshot& snapshot, const NodeNameMap& names);
// The member "failures" of an open object.
void write_json_failures(JsonWriter& json, const Snapshot& snapshot, const NodeNameMap& names);

// The node that a link led to before it went.
LinkEnd end_of(const Failure::FarEnd& far, const NodeNameMap& names);

// For repeated sweeps, so that a lasting failure is told once.
class RepeatFilter {
 public:
  // Those of `messages` that the last call did not have.
  std::vector<std::string> new_among(const std::vector<std::string>& messages);
  [[nodiscard]] bool had_any() const { return !last_.empty(); }

 private:
  std::set<std::string> last_;
};

}  // namespace ibx
