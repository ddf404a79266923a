#pragma once

#include "acm/multicast/group_member.h"

namespace ibx::acm {

// One port's members of the multicast protocol, one for each partition.
class PortGroups {
 public:
  PortGroups(SaQueue& sa, const LocalPort& port, const Options& options, const Log& log)
      : sa_(sa), port_(port), options_(options), log_(log) {}

  // For an active port that is new or has changed. Members that can stay keep the addresses that they have learnt.
  void start(VerbsPort& verbs, const std::vector<uint16_t>& pkeys);
  // Whether start() has to follow a change of options.
  [[nodiscard]] bool is_outdated() const { return started_with_ != options_.multicast; }
  void join_again();
  void leave();

  // Null where there is none.
  [[nodiscard]] GroupMember* member(uint16_t pkey) const;
  void forget(Guid port);
  void forget_paths();

 private:
  SaQueue& sa_;
  const LocalPort& port_;
  const Options& options_;
  const Log& log_;
  std::map<uint16_t, std::unique_ptr<GroupMember>> by_pkey_;
  MulticastOptions started_with_;
  Gid started_at_;
  LinkRate started_rate_;
};

}  // namespace ibx::acm
