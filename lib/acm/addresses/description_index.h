#pragma once

#include "acm/addresses/address.h"
#include "acm/paths/sa_queue.h"
#include "wire/sa_records.h"

namespace ibx::acm {

using GidResult = Result<Gid, Status>;

// Finds hosts by node description: the whole of it ("node7 mlx5_0") or its first word, in either case. Any host can
// claim any description, so a name that two adapters claim is refused. Noticing that needs all node records, so the
// whole table is fetched.
class DescriptionIndex {
 public:
  using Done = std::function<void(const GidResult&)>;

  // An unknown name fetches the table again only after this long.
  static constexpr Duration least_refetch_gap = std::chrono::seconds(30);

  DescriptionIndex(SaQueue& sa, const LocalPort& port, const Options& options, const Log& log)
      : sa_(sa), port_(port), options_(options), log_(log) {}

  // None if the table must first be fetched again.
  [[nodiscard]] std::optional<GidResult> known(const Address& name) const;
  // `on_query` runs if this sends the SA a query.
  void look_up(const Address& name, Done done, const EventLoop::Action& on_query);

  // A port has come or gone, so a name may now belong to another adapter, or to two.
  void note_change() { changed_ = true; }
  void clear() { fetched_.reset(); }

 private:
  struct Owner {
    Guid node{};
    Guid port{};
    PortNumber port_number = 0;
    bool disputed = false;
  };

  void index(const std::vector<NodeRecord>& records);
  void add_owner(std::string_view name, const Owner& owner);
  [[nodiscard]] GidResult find(const Address& name) const;

  SaQueue& sa_;
  const LocalPort& port_;
  const Options& options_;
  const Log& log_;
  std::map<std::string, Owner> owners_;
  std::optional<TimePoint> fetched_;
  bool changed_ = false;
  bool fetching_ = false;
  std::vector<std::pair<Address, Done>> waiting_;
};

}  // namespace ibx::acm
