#include "node/port_control.h"

#include "node/port_guard.h"

namespace ibx {
namespace {

// Asking a working port to poll would take its link down.
bool is_needed(PortAction action, PhysicalState now) {
  if (action == PortAction::enable) return now == PhysicalState::disabled || now == PhysicalState::sleep;
  return action == PortAction::reset || now != PhysicalState::disabled;
}

// A Set carries the whole attribute. All goes back as it was read, but for the fields that are commands.
PortInfo with_physical_state(PortInfo info, PhysicalState wanted) {
  return info.set(PortInfo::physical_state, wanted)
      .set(PortInfo::state, PortState::no_change)
      .set(PortInfo::client_reregister, false);
}

}  // namespace

PortControl::PortControl(Engine& engine, const Route& route, PortNumber port)
    : engine_(engine), route_(route), port_(port), reader_(engine, SmpAddress::directed(route)) {}

Result<PortControl> PortControl::reach(Engine& engine, const Route& route, PortNumber port) {
  PortControl control(engine, route, port);
  control.node_ = IBX_TRY(control.reader_.node_with_port(port));
  if (port == 0 && control.node_.get(NodeInfo::type) != NodeType::switch_node) {
    return fail("the node at route {} is not a switch, so its ports begin at 1", to_string(route));
  }
  control.description_ = IBX_TRY(control.reader_.read<NodeDescription>());
  control.capabilities_ = IBX_TRY(control.reader_.capabilities(control.node_, port));
  return control;
}

PortStatus PortControl::status_of(const PortInfo& info) {
  PortStatus status{info.get(PortInfo::state), info.get(PortInfo::physical_state)};
  if (status.physical_state != PhysicalState::link_up) return status;
  LinkRate rate = active_rate(info, capabilities_, false);
  if (rate.speed == Speed::qdr && may_support_fdr10(node_)) {
    const auto vendor = reader_.read<MlnxExtendedPortInfo>(port_);
    const bool fdr10 = vendor && (vendor->get(MlnxExtendedPortInfo::speed_active) & MlnxExtendedPortInfo::fdr10) != 0;
    rate = active_rate(info, capabilities_, fdr10);
  }
  status.rate = rate;
  return status;
}

Result<PortStatus> PortControl::status() { return status_of(IBX_TRY(reader_.read<PortInfo>(port_))); }

// An adapter passes no SMP on, so only the port by which it is reached can be seen through.
std::optional<Route> PortControl::route_to_far_end() const {
  const bool is_way_in = node_.get(NodeInfo::local_port) == port_;
  if (is_way_in && route_.hops() != 0) return first_hops(route_, route_.hops() - 1);
  return is_way_in || node_.get(NodeInfo::type) == NodeType::switch_node ? route_.then(port_) : std::nullopt;
}

std::optional<LinkEnd> PortControl::far_end(const NodeNameMap& names) {
  const auto info = reader_.read<PortInfo>(port_);
  if (port_ == 0 || !info || info->get(PortInfo::physical_state) != PhysicalState::link_up) return std::nullopt;
  const std::optional<Route> route = route_to_far_end();
  if (!route) return LinkEnd();
  SmpReader far(engine_, SmpAddress::directed(*route));
  const auto node = far.read<NodeInfo>();
  if (!node) return LinkEnd();
  const Guid guid = node->get(NodeInfo::guid);
  const PortNumber number = route->hops() < route_.hops() ? route_.ports().back() : node->get(NodeInfo::local_port);
  LinkEnd end{.guid = guid, .port = number};
  if (const auto description = far.read<NodeDescription>()) end.name = names.name_of(guid, description->text());
  if (const auto addressed = far.capabilities(*node, number)) end.lid = addressed->get(PortInfo::lid);
  return end;
}

// An end port may refuse to have the LID 0 written back. Making one up would change more than was asked for.
Failed PortControl::refusal_by_node(const PortInfo& written, const MadFailure& failure) const {
  const bool lacks_lid = node_.get(NodeInfo::type) != NodeType::switch_node && !is_unicast(written.get(PortInfo::lid));
  return fail(
      "the change to port {} at route {} failed: {}{}", port_, to_string(route_), describe(failure),
      lacks_lid ? "; a port that no SM has given a LID may refuse any change, so use the link's other end" : "");
}

// The Set or its reply was lost, or the node did not like the key, or the route is cut: a second look tells which.
Result<std::optional<PortStatus>> PortControl::after_silence(PortAction action, bool cuts, const MadFailure& silence) {
  const auto guard = reader_.capabilities(node_, port_);
  if (!guard && cuts) return std::nullopt;
  if (!guard) return reader_.explain("Set of PortInfo", silence);
  if (guard->get(PortInfo::m_key_violations) != capabilities_.get(PortInfo::m_key_violations)) {
    return fail("the node at route {} ignored the change, because it wants another M_Key; give it with -y",
                to_string(route_));
  }
  const PortStatus now = IBX_TRY(status());
  const bool is_disabled = now.physical_state == PhysicalState::disabled;
  // A reset cannot be seen once the link is back. If it cut the route, though, the silence is what success looks like.
  if (action == PortAction::reset ? cuts : is_disabled == (action == PortAction::disable)) return now;
  return fail(
      "the node at route {} did not confirm the change, and port {} is {}; try again, with -y if it has an M_Key",
      to_string(route_), port_, to_string(now.physical_state));
}

Result<std::optional<PortControl>> PortControl::safe_other_end() {
  // At the first hop, the other end is this host's own port.
  const size_t local_hops = engine_.port().name.number != 0 ? 1 : 0;
  if (node_.get(NodeInfo::local_port) != port_ || route_.hops() <= local_hops) return std::nullopt;
  PortControl other = IBX_TRY(reach(engine_, first_hops(route_, route_.hops() - 1), route_.ports().back()));
  if (carries_route(engine_, other.reader_.address(), other.node_, other.port_)) return std::nullopt;
  return other;
}

Result<> PortControl::check_safe_to_take_down(const NodeNameMap& names, const Topology* topology) {
  if (carries_route(engine_, reader_.address(), node_, port_)) {
    return refusal_to_cut(engine_, reader_.address(), node_, port_);
  }
  if (IBX_TRY(status()).physical_state != PhysicalState::link_up) return {};
  return check_cuts_nobody_off(engine_, node_guid(), port_, names, topology);
}

Result<> PortControl::check_has_link() const {
  return port_ != 0 ? Result<>() : fail("port 0 is the switch's own management port, and has no link to change");
}

Result<PortChange> PortControl::preview(std::optional<PortAction> action) {
  const PortStatus now = IBX_TRY(status());
  return PortChange{action && is_needed(*action, now.physical_state), now, now};
}

Result<PortChange> PortControl::change(PortAction action) {
  IBX_TRY(check_has_link());
  const bool cuts = action != PortAction::enable && carries_route(engine_, reader_.address(), node_, port_);

  // Without this bit a device may take the writer for one that predates extended speeds.
  const bool has_extended = (capabilities_.get(PortInfo::capability_mask) & port_capability::extended_speeds) != 0;
  const uint32_t modifier = port_ | (has_extended ? knows_extended_speeds : 0);
  const PortInfo info = IBX_TRY(reader_.read<PortInfo>(modifier));
  const PortStatus before = status_of(info);
  if (!is_needed(action, before.physical_state)) return PortChange{false, before, before};

  const PhysicalState wanted = action == PortAction::disable ? PhysicalState::disabled : PhysicalState::polling;
  const auto reply =
      engine_.call(smp_set(reader_.address(), PortInfo::id, modifier, with_physical_state(info, wanted).bytes));
  if (reply) return PortChange{true, before, status_of(smp_data<PortInfo>(*reply))};
  if (reply.error().kind != MadFailure::Kind::timeout) return refusal_by_node(info, reply.error());
  return PortChange{true, before, IBX_TRY(after_silence(action, cuts, reply.error()))};
}

}  // namespace ibx
