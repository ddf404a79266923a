// What is to be out of service: the places that were typed, or the faults that `check` found.
#pragma once

#include "check/evidence/layout.h"
#include "check/finding.h"
#include "model/analysis/cut_off.h"

namespace ibx::impact {

struct Outage {
  Loss loss;
  std::vector<check::Place> places;  // the same, for people
  std::set<std::string> hurt_hosts;  // by faults that have already taken something from them
  std::vector<std::string> unknown;  // sentences that begin "could not"

  void add_node(const check::Layout& layout, NodeIndex node);
  // With all its planes.
  void add_cable(const check::Layout& layout, PortRef port);
};

// One for each fabric. A word is a list of switches, hosts and NODE:PORTS, each with ranges; a node is a name, a glob,
// a GUID or a LID. What is in no fabric is an error, but the names in the gaps of a range are added to `gaps`.
Result<std::vector<Outage>> find_places(std::span<const check::Layout* const> fabrics,
                                        std::span<const std::string> words, std::vector<std::string>& gaps);

// The cables of its errors and warnings, as if they failed or were pulled for repair, and what is lost already.
Outage outage_of(const check::Layout& layout, const check::Verdict& verdict);

}  // namespace ibx::impact
