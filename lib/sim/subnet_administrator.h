#pragma once

#include <map>
#include <set>

#include "sim/agent.h"
#include "wire/sa_events.h"
#include "wire/sa_records.h"

namespace ibx::sim {

class SaSearch;

// The SA of the simulated subnet's master SM; reach it by `fabric.agent<SubnetAdministrator>()`.
// It knows the ports that the SM can reach, and learns of changes at once.
class SubnetAdministrator final : public Agent {
 public:
  static constexpr uint64_t default_key = 1;

  struct Tally {
    std::map<uint16_t, uint64_t> requests;  // by attribute id, answered or not
    uint64_t reports_sent = 0;
    uint64_t reports_confirmed = 0;
  };

  explicit SubnetAdministrator(Fabric& fabric) : fabric_(fabric) {}

  // A request with this SM_Key is trusted, one with zero is not, and any other is ignored.
  void set_key(uint64_t key) { key_ = key; }
  // While quiet it neither answers nor reports.
  void set_quiet(bool quiet) { quiet_ = quiet; }
  // As UFM's enhanced trust model: of the untrusted, it drops all but what a host needs to connect.
  void set_enhanced_trust(bool enhanced) { enhanced_trust_ = enhanced; }
  // As when the SM restarts.
  void forget_subscriptions() { subscriptions_.clear(); }
  void forget_joins() { joins_.clear(); }

  [[nodiscard]] size_t subscription_count() const { return subscriptions_.size(); }
  [[nodiscard]] size_t join_count() const { return joins_.size(); }
  [[nodiscard]] bool has_joined(const Gid& port, const Gid& group) const { return joins_.contains({port, group}); }
  [[nodiscard]] Tally& tally() { return tally_; }

  std::optional<Message> answer(const Delivery& delivery) override;
  void on_link_change(const Link& link, bool up) override;

 private:
  struct Subscription {
    PortRef subscriber;
    InformInfo info;
    friend bool operator==(const Subscription&, const Subscription&) = default;
  };

  void find(SaSearch& search, uint16_t attribute) const;
  void offer_subscriptions(SaSearch& search) const;
  uint16_t change_subscription(PortRef subscriber, InformInfo info, bool trusted);
  void change_join(SaSearch& search, bool wanted);
  void register_service(const ServiceRecord& service);
  void report(uint16_t trap, PortRef about);

  Fabric& fabric_;
  uint64_t key_ = default_key;
  bool quiet_ = false;
  bool enhanced_trust_ = false;
  Tally tally_;
  std::vector<Subscription> subscriptions_;
  std::set<PortRef> in_service_;  // kept up to date only while there are subscriptions
  std::vector<ServiceRecord> services_;
  std::set<std::pair<Gid, Gid>> joins_;  // port and group; queries do not show them
  std::map<Gid, Lid> group_lids_;
};

}  // namespace ibx::sim
