#pragma once

#include "sim/agent.h"
#include "sim/subnet.h"
#include "wire/sa.h"

namespace ibx::sim {

// One Get or GetTable being answered: its question, and the records that have matched so far.
class SaSearch {
 public:
  // The subnet must have a master SM.
  SaSearch(const Subnet& subnet, const Mad& request, bool trusted)
      : subnet_(subnet), request_(request), trusted_(trusted) {}

  [[nodiscard]] const Subnet& subnet() const { return subnet_; }
  [[nodiscard]] bool trusted() const { return trusted_; }
  [[nodiscard]] bool wants_table() const { return request_.get(Mad::method) == Method::get_table; }

  template <typename Record>
  [[nodiscard]] SaQuery<Record> query() const {
    return {Record::from(request_.get_bytes(sa_mad::data)), request_.get(sa_mad::component_mask),
            request_.get(Mad::modifier)};
  }

  // The end ports that the SM can reach: all, or the one with the LID in `field` if the query has that.
  template <typename Record>
  [[nodiscard]] std::vector<PortRef> end_ports(const typename Record::template Field<Lid>& field) const {
    const auto asked = query<Record>();
    return end_ports(asked.has(field) ? std::optional(asked.record.get(field)) : std::nullopt);
  }
  [[nodiscard]] std::vector<PortRef> end_ports(std::optional<Lid> lid = std::nullopt) const;

  // Leaves a component out of what offer() compares, for one that is not matched by equality.
  template <typename Record>
  void ignore(const FieldInfo& field) {
    ignored_ |= component_bits(Record::components, field);
  }

  // Keeps the record if it equals the query in every component asked for.
  template <typename Record>
  void offer(const Record& record) {
    if (matches(Record::components, record.bytes)) keep(record.bytes);
  }
  void keep(Bytes record);

  void refuse(uint16_t status) { status_ = status; }
  [[nodiscard]] bool refused() const { return status_ != 0; }

  [[nodiscard]] Message reply() const;

 private:
  [[nodiscard]] bool matches(FieldList components, Bytes record) const;

  const Subnet& subnet_;
  const Mad& request_;
  bool trusted_;
  uint64_t ignored_ = 0;
  uint16_t status_ = 0;
  size_t stride_ = 0;
  Message records_;
};

// The end ports that have a LID and that the master SM can reach; none without a master.
std::vector<PortRef> managed_end_ports(const Subnet& subnet);

// Each looks for one kind of record; they do nothing, and give false, for an attribute that is not theirs.
bool search_hardware(SaSearch& search, uint16_t attribute);  // what the nodes hold
bool search_routes(SaSearch& search, uint16_t attribute);    // paths and multicast

}  // namespace ibx::sim
