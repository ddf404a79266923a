#pragma once

#include "acm/addresses/address.h"
#include "base/result.h"
#include "port/local_port.h"
#include "wire/sa_path.h"

namespace ibx::acm {

using PathResult = Result<PathRecord, Status>;

// All that decides which path the SA gives one port. It is both the query and the key of the cache. A field that is
// zero is left to the SA, and a source that is zero is the port itself.
struct PathQuery {
  PathRecord wanted;
  uint64_t zeros_that_count = 0;  // component-mask bits

  static PathQuery to(Lid destination, uint16_t pkey);
  static PathQuery to(const Gid& destination, uint16_t pkey);

  // Normalises the query, so that requests which mean the same compare equal. If it has both a DLID and a DGID, the
  // DLID is kept.
  [[nodiscard]] PathQuery seen_from(const LocalPort& port, uint16_t with_pkey) const;
  // The same question for an SA that has no QoS policy, and so gives every service the same path.
  [[nodiscard]] PathQuery without_qos() const;

  [[nodiscard]] uint16_t pkey() const { return wanted.get(PathRecord::pkey); }
  // Whether it gives only a destination and a partition. Only such a query can be answered from a fetched table, a
  // route file or the loopback path.
  [[nodiscard]] bool is_plain() const;
  // Whether `path` is usable, and leads where this asks.
  [[nodiscard]] bool is_answered_by(const PathRecord& path) const;
  [[nodiscard]] SaQuery<PathRecord> for_sa(const LocalPort& port) const;

  friend bool operator==(const PathQuery&, const PathQuery&) = default;
  struct Hash {
    size_t operator()(const PathQuery& query) const;
  };
};

// Asks by the record's non-zero fields; from `port`, unless the record has a source.
SaQuery<PathRecord> query_by_example(const PathRecord& record, const LocalPort& port);

// A reversible path from `port` that was not fetched from the SA.
struct SyntheticPath {
  Gid dgid;
  Lid dlid{};
  uint8_t sl = 0, mtu = 0, rate = 0, lifetime = 0;

  [[nodiscard]] PathRecord from(const LocalPort& port, uint16_t pkey) const;
};

}  // namespace ibx::acm
