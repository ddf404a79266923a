#pragma once

#include "model/snapshot.h"
#include "node/smp_reader.h"
#include "report/link_end.h"
#include "wire/link_rate.h"

namespace ibx {

enum class PortAction : uint8_t { enable, disable, reset };

struct PortStatus {
  PortState state = PortState::down;
  PhysicalState physical_state = PhysicalState::polling;
  std::optional<LinkRate> rate;  // while the link is up
};

struct PortChange {
  bool sent = false;  // false where the port was already as asked
  PortStatus before;
  std::optional<PortStatus> after;  // none where the change cut the route, so that nothing could confirm it
};

// Reads and changes the physical state of one port, by directed route. For one-shot commands: it runs the loop.
class PortControl {
 public:
  // Fails unless the node answers and has this port.
  static Result<PortControl> reach(Engine& engine, const Route& route, PortNumber port);

  [[nodiscard]] Guid node_guid() const { return node_.get(NodeInfo::guid); }
  [[nodiscard]] std::string_view description() const { return description_.text(); }
  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] PortNumber port() const { return port_; }
  Result<PortStatus> status();
  // None while the link is down; an empty one if the node there cannot be asked.
  std::optional<LinkEnd> far_end(const NodeNameMap& names);

  // The other end of the link, if the route enters by this port and does not need the other to reach that node. A port
  // that is disabled there can still be reached, and so enabled again.
  Result<std::optional<PortControl>> safe_other_end();
  // Fails if the link carries the route, or if others cannot do without it (node/port_guard.h). It changes nothing.
  // Without a topology it discovers one.
  Result<> check_safe_to_take_down(const NodeNameMap& names, const Topology* topology = nullptr);
  // Fails for a switch's port 0.
  [[nodiscard]] Result<> check_has_link() const;
  // Sends at most one Set, whether that is safe or not.
  Result<PortChange> change(PortAction action);
  // Says whether change() would send one.
  Result<PortChange> preview(std::optional<PortAction> action);

 private:
  PortControl(Engine& engine, const Route& route, PortNumber port);

  [[nodiscard]] std::optional<Route> route_to_far_end() const;
  [[nodiscard]] Failed refusal_by_node(const PortInfo& written, const MadFailure& failure) const;
  PortStatus status_of(const PortInfo& info);
  Result<std::optional<PortStatus>> after_silence(PortAction action, bool cuts, const MadFailure& silence);

  Engine& engine_;
  Route route_;
  PortNumber port_;
  SmpReader reader_;
  NodeInfo node_;
  NodeDescription description_;
  PortInfo capabilities_;
};

}  // namespace ibx
