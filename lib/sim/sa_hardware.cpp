// The SA's records of what the nodes hold, read from their management agents.

#include "sim/management_agent.h"
#include "sim/sa_search.h"
#include "wire/sa_records.h"
#include "wire/sa_tables.h"

namespace ibx::sim {
namespace {

// An end port, and the ports for which it answers: all of a switch's, or itself.
struct Owner {
  const Subnet& subnet;
  PortRef at;

  [[nodiscard]] const Node& node() const { return subnet.graph().node(at.node); }
  [[nodiscard]] std::vector<PortNumber> ports() const {
    if (!node().is_switch()) return {at.port};
    std::vector<PortNumber> numbers;
    for (unsigned number = 0; number <= node().port_count(); ++number) numbers.push_back(number);
    return numbers;
  }
};

// Calls `offer_its` for each end port that the query admits, with a record that has the port's base LID.
template <typename Record>
void for_each_owner(SaSearch& search, void (*offer_its)(SaSearch&, const Owner&, Record)) {
  search.ignore<Record>(Record::lid);  // any LID of the port will do
  for (const PortRef port : search.end_ports<Record>(Record::lid)) {
    if (search.refused()) return;
    offer_its(search, {search.subnet(), port}, Record().set(Record::lid, search.subnet().lid(port)));
  }
}

// Reads the record's table from the node, and offers it if the node has that.
template <typename Record>
void offer_block(SaSearch& search, const Owner& owner, Record& record, uint32_t modifier) {
  using Table = typename decltype(Record::table)::Type;
  if (const auto table = get<Table>(owner.subnet, owner.at, modifier)) {
    search.offer(record.set_part(Record::table, *table));
  }
}

unsigned blocks_for(unsigned entries, unsigned per_block) { return (entries + per_block - 1) / per_block; }

void offer_node(SaSearch& search, const Owner& owner, NodeRecord record) {
  record.set_part(NodeRecord::info, owner.node().info).set_part(NodeRecord::description, owner.node().description);
  record.set(NodeRecord::port_guid, owner.subnet.gid(owner.at).guid).set(NodeRecord::port, owner.at.port);
  search.offer(record);
}

void offer_port_infos(SaSearch& search, const Owner& owner, PortInfoRecord record) {
  const auto query = search.query<PortInfoRecord>();
  search.ignore<PortInfoRecord>(PortInfoRecord::options);  // they describe the client
  uint32_t needed = 0;
  if (query.has(PortInfoRecord::capability_mask) && (query.modifier & PortInfoRecord::match_capability_bits) != 0) {
    needed = query.record.get(PortInfoRecord::capability_mask);
    search.ignore<PortInfoRecord>(PortInfoRecord::capability_mask);
  }
  for (const PortNumber port : owner.ports()) {
    record.set(PortInfoRecord::port, port).set_part(PortInfoRecord::info, owner.subnet.info({owner.at.node, port}));
    record.set(PortInfoRecord::m_key, search.trusted() && port == owner.at.port ? owner.subnet.m_key(owner.at) : 0);
    if ((record.get(PortInfoRecord::capability_mask) & needed) == needed) search.offer(record);
  }
}

void offer_switch_info(SaSearch& search, const Owner& owner, SwitchInfoRecord record) {
  if (!owner.node().is_switch()) return;
  const auto info = SwitchInfo(owner.node().switch_info).set(SwitchInfo::linear_top, search.subnet().highest_lid());
  search.offer(record.set_part(SwitchInfoRecord::info, info));
}

void offer_sm_info(SaSearch& search, const Owner& owner, SmInfoRecord record) {
  const auto manager = owner.subnet.subnet_managers().find(owner.at);
  if (manager == owner.subnet.subnet_managers().end()) return;
  record.set_part(SmInfoRecord::info, manager->second);
  if (!search.trusted()) record.set(SmInfoRecord::sm_key, 0);
  search.offer(record);
}

void offer_sl_to_vl(SaSearch& search, const Owner& owner, SlToVlRecord record) {
  if (!owner.node().is_switch()) return offer_block(search, owner, record, 0);
  const auto ports = owner.ports();
  for (const PortNumber out : ports) {
    for (const PortNumber in : ports) {
      record.set(SlToVlRecord::in_port, in).set(SlToVlRecord::out_port, out);
      offer_block(search, owner, record, SlToVlTable::modifier(in, out));
    }
  }
}

void offer_vl_arbitration(SaSearch& search, const Owner& owner, VlArbitrationRecord record) {
  for (const PortNumber port : owner.ports()) {
    for (uint8_t block = VlArbitrationBlock::first_low_block; block <= VlArbitrationBlock::first_high_block + 1;
         ++block) {
      record.set(VlArbitrationRecord::port, port).set(VlArbitrationRecord::block, block);
      offer_block(search, owner, record, VlArbitrationBlock::modifier(port, block));
    }
  }
}

void offer_pkeys(SaSearch& search, const Owner& owner, PKeyTableRecord record) {
  for (const PortNumber port : owner.ports()) {
    const auto entries = static_cast<unsigned>(pkeys_of(owner.subnet, {owner.at.node, port}).size());
    for (unsigned block = 0; block < blocks_for(entries, PKeyBlock::entries); ++block) {
      record.set(PKeyTableRecord::port, port).set(PKeyTableRecord::block, block);
      offer_block(search, owner, record, PKeyBlock::modifier(port, block));
    }
  }
}

void offer_guids(SaSearch& search, const Owner& owner, GuidInfoRecord record) {
  const unsigned entries = owner.subnet.info(owner.at).get(PortInfo::guid_capacity);
  for (unsigned block = 0; block < blocks_for(entries, GuidBlock::entries); ++block) {
    offer_block(search, owner, record.set(GuidInfoRecord::block, block), block);
  }
}

void offer_forwarding(SaSearch& search, const Owner& owner, LinearForwardingRecord record) {
  if (!owner.node().is_switch()) return;
  const unsigned entries = raw(search.subnet().highest_lid()) + 1U;
  for (unsigned block = 0; block < blocks_for(entries, LinearForwardingBlock::entries); ++block) {
    offer_block(search, owner, record.set(LinearForwardingRecord::block, block), block);
  }
}

void offer_links(SaSearch& search) {
  const Subnet& subnet = search.subnet();
  search.ignore<LinkRecord>(LinkRecord::from_lid);
  for (const PortRef end : search.end_ports<LinkRecord>(LinkRecord::from_lid)) {
    for (const PortNumber port : Owner{subnet, end}.ports()) {
      const auto peer = subnet.link_peer({end.node, port});
      if (!peer || !is_unicast(subnet.lid(*peer))) continue;
      LinkRecord record;
      record.set(LinkRecord::from_lid, subnet.lid(end)).set(LinkRecord::from_port, port);
      search.offer(record.set(LinkRecord::to_lid, subnet.lid(*peer)).set(LinkRecord::to_port, peer->port));
    }
  }
}

}  // namespace

bool search_hardware(SaSearch& search, uint16_t attribute) {
  switch (attribute) {
    case NodeRecord::id:
      for_each_owner(search, offer_node);
      break;
    case PortInfoRecord::id:
      for_each_owner(search, offer_port_infos);
      break;
    case SwitchInfoRecord::id:
      for_each_owner(search, offer_switch_info);
      break;
    case SmInfoRecord::id:
      for_each_owner(search, offer_sm_info);
      break;
    case SlToVlRecord::id:
      for_each_owner(search, offer_sl_to_vl);
      break;
    case VlArbitrationRecord::id:
      for_each_owner(search, offer_vl_arbitration);
      break;
    case PKeyTableRecord::id:
      if (!search.trusted()) search.refuse(sa_status::invalid_request);
      for_each_owner(search, offer_pkeys);
      break;
    case GuidInfoRecord::id:
      for_each_owner(search, offer_guids);
      break;
    case LinearForwardingRecord::id:
      for_each_owner(search, offer_forwarding);
      break;
    case LinkRecord::id:
      offer_links(search);
      break;
    default:
      return false;
  }
  return true;
}

}  // namespace ibx::sim
