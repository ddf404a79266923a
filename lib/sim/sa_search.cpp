#include "sim/sa_search.h"

namespace ibx::sim {
namespace {

bool is_managed(const Subnet& subnet, PortRef port) {
  const auto sm = subnet.master_sm();
  return sm && is_unicast(subnet.lid(port)) && (port == *sm || subnet.routing().arrival(*sm, port));
}

bool same_in(const FieldInfo& field, Bytes one, Bytes other) {
  if (field.width <= 64) return field.read(one) == field.read(other);
  const Bytes part = field.slice(one);
  return std::equal(part.begin(), part.end(), field.slice(other).begin());
}

}  // namespace

std::vector<PortRef> managed_end_ports(const Subnet& subnet) {
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < subnet.graph().size(); ++index) {
    const Node& node = subnet.graph().node(index);
    const unsigned last = node.is_switch() ? 0 : node.port_count();
    for (unsigned number = node.is_switch() ? 0 : 1; number <= last; ++number) {
      const PortRef port{index, static_cast<PortNumber>(number)};
      if (is_managed(subnet, port)) ports.push_back(port);
    }
  }
  return ports;
}

std::vector<PortRef> SaSearch::end_ports(std::optional<Lid> lid) const {
  if (!lid) return managed_end_ports(subnet_);
  const auto port = subnet_.port_at(*lid);
  if (!port || !is_managed(subnet_, *port)) return {};
  return {*port};
}

bool SaSearch::matches(FieldList components, Bytes record) const {
  const uint64_t mask = request_.get(sa_mad::component_mask) & ~ignored_;
  if (mask == 0) return true;
  return std::all_of(components.begin(), components.end(), [&](const FieldInfo* field) {
    return (mask & component_bits(components, *field)) == 0 ||
           same_in(*field, record, request_.get_bytes(sa_mad::data));
  });
}

void SaSearch::keep(Bytes record) {
  stride_ = (record.size() + sa_mad::stride_unit - 1) / sa_mad::stride_unit * sa_mad::stride_unit;
  if (sa_mad::header_size + records_.size() + stride_ > max_reply_size) return refuse(sa_status::no_resources);
  records_.insert(records_.end(), record.begin(), record.end());
  records_.resize(records_.size() + stride_ - record.size());
}

Message SaSearch::reply() const {
  uint16_t status = status_;
  if (status == 0 && !wants_table() && records_.empty()) status = sa_status::no_records;
  if (status == 0 && !wants_table() && records_.size() > stride_) status = sa_status::too_many_records;

  Mad head = response_to(request_, status);
  head.set(sa_mad::sm_key, 0);
  if (status != 0) return message_of(head);

  head.set(sa_mad::attribute_offset, static_cast<uint16_t>(stride_ / sa_mad::stride_unit));
  if (wants_table()) {
    constexpr uint8_t data_segment = 1, active_first_and_last = 7;
    head.set(sa_mad::rmpp_version, 1).set(sa_mad::rmpp_type, data_segment);
    head.set(sa_mad::rmpp_flags, active_first_and_last);
  }
  Message message(head.bytes.begin(), head.bytes.begin() + sa_mad::header_size);
  message.insert(message.end(), records_.begin(), records_.end());
  if (!wants_table()) message.resize(Mad::size);
  return message;
}

}  // namespace ibx::sim
