// The SA's records of paths and of multicast.

#include <bit>

#include "sim/management_agent.h"
#include "sim/sa_search.h"
#include "wire/pkey.h"
#include "wire/sa_path.h"
#include "wire/sa_tables.h"

namespace ibx::sim {
namespace {

constexpr uint8_t packet_lifetime = 18;  // about a second

// Puts the codes of a quantity in order.
using Rank = unsigned (*)(uint8_t code);
unsigned code_as_rank(uint8_t code) { return code; }

// A quantity that a query may bound: MTU, rate or lifetime.
template <typename Record>
struct Bounded {
  const typename Record::template Field<Selector>& selector;
  const typename Record::template Field<uint8_t>& value;
  Rank rank;

  [[nodiscard]] bool admits(const SaQuery<Record>& query, uint8_t code) const {
    if (!query.has(value)) return true;
    const unsigned bound = rank(query.record.get(value));
    switch (query.has(selector) ? query.record.get(selector) : Selector::exactly) {
      case Selector::greater_than:
        return rank(code) > bound;
      case Selector::less_than:
        return rank(code) < bound;
      case Selector::exactly:
        return rank(code) == bound;
      default:
        return true;
    }
  }

  // A path can be used below its limit: lowers the record's value as far as the query needs. False if none will do.
  bool negotiate(const SaQuery<Record>& query, Record& record) const {
    const uint8_t limit = record.get(value);
    if (admits(query, limit)) return true;
    uint8_t best = 0;
    for (uint8_t code = 1; code < (1U << value.width); ++code) {
      if (rank(code) <= rank(limit) && rank(code) > rank(best) && admits(query, code)) best = code;
    }
    record.set(value, best);
    return best != 0;
  }
};

template <typename Record>
constexpr std::array<Bounded<Record>, 3> bounded_fields{{{Record::mtu_selector, Record::mtu, code_as_rank},
                                                         {Record::rate_selector, Record::rate, sa_rate_in_mbps},
                                                         {Record::lifetime_selector, Record::lifetime, code_as_rank}}};

// One end of some paths.
struct PathEnd {
  PortRef port;
  unsigned first_lid, lid_count;
  std::vector<uint16_t> pkeys;
};

std::vector<PathEnd> path_ends(const SaSearch& search, const PathRecord::Field<Lid>& lid,
                               const PathRecord::Field<Gid>& gid) {
  const Subnet& subnet = search.subnet();
  const auto query = search.query<PathRecord>();
  const Gid wanted = query.record.get(gid);
  if (query.has(gid) && wanted.prefix != subnet.prefix() && wanted.prefix != default_subnet_prefix) return {};
  std::vector<PathEnd> ends;
  for (const PortRef port : search.end_ports<PathRecord>(lid)) {
    if (query.has(gid) && subnet.gid(port).guid != wanted.guid) continue;
    PathEnd end{port, raw(subnet.lid(port)), 1U << subnet.graph().node(port.node).lmc(port.port),
                pkeys_of(subnet, port)};
    if (query.has(lid)) {
      end.first_lid = raw(query.record.get(lid));
      end.lid_count = 1;
    }
    std::erase_if(end.pkeys, [](uint16_t pkey) { return partition_of(pkey) == 0; });
    ends.push_back(std::move(end));
  }
  return ends;
}

// The source's key for a partition that holds both ends, at least one as a full member.
std::optional<uint16_t> shared_pkey(const SaQuery<PathRecord>& query, const PathEnd& from, const PathEnd& to) {
  for (const uint16_t ours : from.pkeys) {
    if (query.has(PathRecord::pkey) && partition_of(ours) != partition_of(query.record.get(PathRecord::pkey))) continue;
    for (const uint16_t theirs : to.pkeys) {
      if (pkeys_match(ours, theirs)) return ours;
    }
  }
  return std::nullopt;
}

// Gives the record the smallest MTU and the slowest rate of the ports on the way. False if there is no way.
bool set_path_limits(const Subnet& subnet, PortRef from, PortRef to, PathRecord& record) {
  auto exits = subnet.routing().path(from, to);
  if (!exits) return false;
  if (exits->empty()) exits->push_back(from);
  uint8_t mtu = UINT8_MAX;
  std::optional<uint8_t> rate;
  for (const PortRef exit : *exits) {
    const PortRef entry = subnet.link_peer(exit).value_or(exit);
    mtu =
        std::min({mtu, subnet.info(exit).get(PortInfo::mtu_capacity), subnet.info(entry).get(PortInfo::mtu_capacity)});
    const uint8_t code = sa_rate_code(subnet.graph().node(exit.node).rate(exit.port));
    if (!rate || sa_rate_in_mbps(code) < sa_rate_in_mbps(*rate)) rate = code;
  }
  record.set(PathRecord::mtu, mtu).set(PathRecord::rate, rate.value_or(0));
  return true;
}

// What all the paths of one reply share. The subnet has no QoS policy, so it grants what is asked.
PathRecord path_template(const SaQuery<PathRecord>& query) {
  PathRecord record;
  for (const FieldInfo* echoed : in_wire_order(PathRecord::service_id, PathRecord::flow_label, PathRecord::hop_limit,
                                               PathRecord::traffic_class, PathRecord::qos_class, PathRecord::sl)) {
    if (query.has(*echoed)) write_bits(record.bytes, echoed->offset, echoed->width, echoed->read(query.record.bytes));
  }
  for (const auto& bounded : bounded_fields<PathRecord>) record.set(bounded.selector, Selector::exactly);
  return record.set(PathRecord::reversible, true).set(PathRecord::lifetime, packet_lifetime);
}

void keep_paths(SaSearch& search, const SaQuery<PathRecord>& query, const PathEnd& from, const PathEnd& to) {
  PathRecord record = path_template(query);
  const auto pkey = shared_pkey(query, from, to);
  if (!pkey || !set_path_limits(search.subnet(), from.port, to.port, record)) return;
  for (const auto& bounded : bounded_fields<PathRecord>) {
    if (!bounded.negotiate(query, record)) return;
  }
  record.set(PathRecord::pkey, *pkey);
  record.set(PathRecord::sgid, search.subnet().gid(from.port)).set(PathRecord::dgid, search.subnet().gid(to.port));

  unsigned count = from.lid_count * to.lid_count;
  if (query.has(PathRecord::path_count)) count = std::min<unsigned>(count, query.record.get(PathRecord::path_count));
  if (!search.wants_table()) count = 1;
  for (unsigned index = 0; index < count; ++index) {
    record.set(PathRecord::slid, static_cast<Lid>(from.first_lid + index / to.lid_count));
    search.keep(record.set(PathRecord::dlid, static_cast<Lid>(to.first_lid + index % to.lid_count)).bytes);
  }
}

void search_paths(SaSearch& search) {
  const auto query = search.query<PathRecord>();
  if (std::popcount(query.mask & component_bits(PathRecord::components, PathRecord::service_id)) == 1) {
    return search.refuse(sa_status::too_few_components);
  }
  const auto sources = path_ends(search, PathRecord::slid, PathRecord::sgid);
  const auto destinations = path_ends(search, PathRecord::dlid, PathRecord::dgid);
  if (sources.size() * destinations.size() > max_reply_size / PathRecord::size) search.refuse(sa_status::no_resources);
  for (const PathEnd& from : sources) {
    if (search.refused()) return;
    for (const PathEnd& to : destinations) keep_paths(search, query, from, to);
  }
}

// There is one multicast group, IPoIB's for broadcasts, and every adapter has joined it.
McMemberRecord broadcast_group() {
  constexpr uint8_t mtu_2048 = 4, rate_10_gbps = 3, link_local = 2;
  McMemberRecord group;
  group.set(McMemberRecord::mgid, {0xff12401bffff0000, Guid{0xffffffff}}).set(McMemberRecord::qkey, 0xb1b);
  group.set(McMemberRecord::mlid, Lid{MulticastForwardingRecord::first_mlid}).set(McMemberRecord::pkey, 0xffff);
  for (const auto& bounded : bounded_fields<McMemberRecord>) group.set(bounded.selector, Selector::exactly);
  group.set(McMemberRecord::mtu, mtu_2048).set(McMemberRecord::rate, rate_10_gbps);
  return group.set(McMemberRecord::lifetime, packet_lifetime).set(McMemberRecord::scope, link_local);
}

std::vector<PortRef> broadcast_members(const SaSearch& search) {
  auto ports = search.end_ports();
  std::erase_if(ports, [&](PortRef port) { return search.subnet().graph().node(port.node).is_switch(); });
  return ports;
}

void search_members(SaSearch& search) {
  const auto query = search.query<McMemberRecord>();
  McMemberRecord group = broadcast_group();
  for (const auto& bounded : bounded_fields<McMemberRecord>) {
    if (!bounded.admits(query, group.get(bounded.value))) return;
    search.ignore<McMemberRecord>(bounded.selector);
    search.ignore<McMemberRecord>(bounded.value);
  }
  // An untrusted request is told the groups, but not their members.
  if (!search.trusted() && !query.has(McMemberRecord::port_gid)) return search.offer(group);
  for (const PortRef member : broadcast_members(search)) {
    search.offer(group.set(McMemberRecord::port_gid, search.subnet().gid(member)).set(McMemberRecord::join_state, 1));
  }
}

void search_multicast_forwarding(SaSearch& search) {
  using Record = MulticastForwardingRecord;
  for (const PortRef end : search.end_ports<Record>(Record::lid)) {
    const Node& node = search.subnet().graph().node(end.node);
    if (!node.is_switch()) continue;
    for (uint8_t position = 0; position <= node.port_count() / MulticastForwardingBlock::ports_per_mask; ++position) {
      Record record;
      record.set(Record::lid, search.subnet().lid(end)).set(Record::position, position);
      search.offer(record.set_part(Record::table, search.subnet().routing().multicast_block(end.node, {0, position})));
    }
  }
}

}  // namespace

bool search_routes(SaSearch& search, uint16_t attribute) {
  switch (attribute) {
    case PathRecord::id:
      search_paths(search);
      return true;
    case McMemberRecord::id:
      search_members(search);
      return true;
    case MulticastForwardingRecord::id:
      search_multicast_forwarding(search);
      return true;
    default:
      return false;
  }
}

}  // namespace ibx::sim
