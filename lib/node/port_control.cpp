#include "node/port_control.h"

namespace ibx {
namespace {

Route first_hops(const Route& route, size_t hops) {
  Route part;
  for (const PortNumber port : route.ports().first(hops)) part = part.then(port).value_or(part);
  return part;
}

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

// A typed route may pass through the node before it ends there, so the last hop is not all.
bool PortControl::carries_route() {
  if (node_.get(NodeInfo::local_port) == port_) return true;
  for (size_t hops = 0; hops < route_.hops(); ++hops) {
    // A node that does not answer is another node, since this one does.
    const auto passed = read_attribute<NodeInfo>(engine_, SmpAddress::directed(first_hops(route_, hops)));
    if (!passed || passed->get(NodeInfo::guid) != node_guid()) continue;
    if (route_.ports()[hops] == port_ || passed->get(NodeInfo::local_port) == port_) return true;
  }
  return false;
}

Failed PortControl::refusal_to_cut() const {
  const bool is_last_hop = node_.get(NodeInfo::local_port) == port_;
  const bool from_adapter = engine_.port().name.number != 0;
  if (is_last_hop && route_.hops() <= (from_adapter ? 1 : 0)) {
    return fail("port {} has the link of {}, this host's way into the fabric; --force takes it down all the same",
                port_, to_string(engine_.port().name));
  }
  const std::string other_end =
      is_last_hop ? fmt::format("use the link's other end (-D {} {}), or ",
                                to_string(first_hops(route_, route_.hops() - 1)), route_.ports().back())
                  : "";
  return fail("port {} carries route {}, by which this command reaches the node; {}give --force", port_,
              to_string(route_), other_end);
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
  // A reset leaves no trace once the link is back, but one that cut the route could not have been answered.
  if (action == PortAction::reset ? cuts : is_disabled == (action == PortAction::disable)) return now;
  return fail(
      "the node at route {} did not confirm the change, and port {} is {}; try again, with -y if it has an M_Key",
      to_string(route_), port_, to_string(now.physical_state));
}

Result<PortChange> PortControl::apply(PortAction action, bool force) {
  if (port_ == 0) return fail("port 0 is the switch's own management port, and has no link to change");
  const bool cuts = action != PortAction::enable && carries_route();
  if (cuts && !force) return refusal_to_cut();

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
