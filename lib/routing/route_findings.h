#pragma once

#include "check/advice.h"
#include "check/finding.h"
#include "routing/balance.h"
#include "routing/route_survey.h"

namespace ibx::routing {

// Puts what a survey found into words, one finding for each cause.
class RouteFindings {
 public:
  RouteFindings(const Snapshot& snapshot, const NodeNameMap& names, std::string_view via)
      : graph_(snapshot.graph()), ends_(graph_, names), commands_(snapshot, via) {}

  void add_faults(std::span<const RouteFault> faults);
  void add_credit_loop(const CreditLoop& loop, std::string_view why_lanes_are_unknown);
  void add_tree_fault(const TreeFault& fault);
  void add_crowded(std::span<const CrowdedUplink> crowded);
  // Worst first.
  std::vector<check::Finding> take();

 private:
  void add_alike(std::span<const RouteFault* const> alike);
  void name_place(check::Finding& finding, const RouteFault& fault) const;
  [[nodiscard]] std::string cause_of(const RouteFault& fault, bool of_several) const;
  [[nodiscard]] std::string advice_for(const RouteFault& fault) const;
  [[nodiscard]] std::string destinations_of(const RouteFault& fault) const;
  // Gives the finding the links' ends, and a line for each of the first few.
  void list_links(check::Finding& finding, std::span<const PortRef> exits, std::span<const uint8_t> lanes = {}) const;
  [[nodiscard]] LinkEnd end_at(PortRef port) const { return ends_.at(port); }
  [[nodiscard]] std::string name_at(PortRef port) const { return to_string(end_at(port)); }

  const Graph& graph_;
  LinkEnds ends_;
  check::Commands commands_;
  LidIndex lids_{graph_};
  std::vector<check::Finding> findings_;
};

}  // namespace ibx::routing
