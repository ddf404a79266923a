// Limits what was found, and what could not be checked, to a part of the fabric.
#pragma once

#include <set>

#include "check/diagnosis.h"
#include "check/evidence/layout.h"

namespace ibx::check {

// The places that were asked about. Whatever could hide them or cut them off concerns them too, as do the subnet
// managers and the routes.
class Scope {
 public:
  explicit Scope(const Layout& layout) : layout_(layout) {}

  // With all its cables.
  void add_node(NodeIndex node);
  // Both its ends, and their nodes as wholes, but not their other cables.
  void add_cable(PortRef port);
  // One that is known of, and is not in the fabric.
  void add_absent(const LinkEnd& node);
  // Something was asked about of which nothing is known, so it may be behind any fault that has no name.
  void add_unknown() { has_unknown_ = true; }

  // Gives the number of findings that it took out.
  size_t limit(Examination& examination) const;

 private:
  [[nodiscard]] bool covers(const PlaceEnd& end) const;
  [[nodiscard]] bool covers(std::span<const Place> places) const;
  [[nodiscard]] bool covers(const Finding& finding) const;
  [[nodiscard]] bool may_have_further_adapters(const Examination& examination) const;

  const Layout& layout_;
  std::set<NodeIndex> chosen_, touched_;
  std::set<PortRef> ports_;
  std::set<Guid> absent_guids_;
  std::set<std::string> absent_names_;
  bool has_unknown_ = false;
};

// Whether some node may be there, or have been, whose name is not known.
bool may_hide_names(const Examination& examination);

// --only: names, GUIDs, ranges and globs. A name that fits nothing is a gap if it is in a range or could be hidden, and
// otherwise an error. Both give the number of findings that they took out.
Result<size_t> limit_to_names(std::span<Examination> examinations, std::span<const std::string> lists);
// --only-planned
size_t limit_to_baselines(Examination& examination);

}  // namespace ibx::check
