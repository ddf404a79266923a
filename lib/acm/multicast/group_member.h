#pragma once

#include <set>

#include "acm/multicast/claims.h"
#include "acm/multicast/membership.h"
#include "acm/multicast/questions.h"
#include "acm/verbs/verbs_port.h"

namespace ibx::acm {

// One endpoint in the multicast protocol: it asks, answers for its own addresses, and learns from what others ask.
class GroupMember {
 public:
  GroupMember(VerbsPort& verbs, SaQueue& sa, const LocalPort& port, uint16_t pkey, const Options& options,
              const Log& log);

  // Opens a new queue pair and joins. The new QP number tells stock daemons that our LID may have changed.
  void start();
  // For an SM that has forgotten the joins. Meanwhile it goes on asking and answering.
  void join_again();
  // Fails the pending lookups. After this the member can only be destroyed.
  void leave();

  // Each address that is new is announced, since members may know it as another host's.
  void answer_for(const std::vector<Address>& addresses);

  // True once joined, and while the join is still being tried.
  [[nodiscard]] bool can_ask() const { return socket_ && !common_.refused(); }
  // Null unless there is a claim that is fresh enough to use.
  [[nodiscard]] const AddressClaim* known(const Address& address) const;
  // `source` is the address of ours that the group is to learn.
  void ask(const Address& destination, const std::optional<Address>& source, Urgency urgency, Questions::Done done,
           const EventLoop::Action& on_query);
  AddressClaims& claims() { return claims_; }

 private:
  void open_socket();
  void give_up_socket(const Error& why);
  void take_join();
  void announce();
  void send_question(GroupMessage question);
  void receive(const DatagramPeer& from, Bytes payload);
  void learn(const Address& address, const DatagramPeer& owner, const McMemberRecord& group);
  [[nodiscard]] const McMemberRecord* best_shared(const std::vector<Gid>& theirs) const;
  [[nodiscard]] std::vector<const McMemberRecord*> joined() const;

  VerbsPort& verbs_;
  SaQueue& sa_;
  const LocalPort& port_;
  uint16_t pkey_;
  const Options& options_;
  const Log& log_;
  std::set<Address> own_, unannounced_;  // folded
  AddressClaims claims_;
  Questions questions_;
  Membership common_;                    // carries the questions
  std::optional<Membership> own_speed_;  // with route_prot acm; joined only to get this port's MTU and rate for paths
  std::unique_ptr<DatagramSocket> socket_;
  RetryTimer reopen_;
  Timer close_;
  std::string last_trouble_;  // so that it is logged once
};

}  // namespace ibx::acm
