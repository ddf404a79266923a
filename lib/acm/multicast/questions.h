#pragma once

#include <deque>
#include <map>

#include "acm/multicast/group_message.h"
#include "acm/settings/options.h"

namespace ibx::acm {

// The questions that one member has put to its group, with their pacing and retries. Equal questions share one.
class Questions {
 public:
  using Answer = Result<Gid, Status>;
  using Done = std::function<void(const Answer&)>;
  using Send = std::function<void(const GroupMessage&)>;

  // Every member has to read each question, so only `window` are on their first try at a time.
  static constexpr size_t window = 16, max_open = 4096;

  Questions(EventLoop& loop, const Options& options, Send send);

  // `on_query` runs unless the question is open already.
  void ask(const Address& destination, const Address& source, Done done, const EventLoop::Action& on_query);
  // What a reply is about.
  [[nodiscard]] std::optional<Address> subject_of(uint64_t transaction) const;
  [[nodiscard]] bool is_open(const Address& destination) const { return open_.contains(destination.folded()); }
  void settle(const Address& destination, const Answer& answer);
  void settle_all(Status failure);
  // For those that were sent before the group was joined.
  void send_again();

 private:
  struct Question {
    explicit Question(EventLoop& loop) : wait(loop) {}
    GroupMessage message;
    unsigned tries = 0;
    Timer wait;
    std::vector<Done> waiting;
  };

  void start_next();
  void try_once_more(Question& question);

  EventLoop& loop_;
  const Options& options_;
  Send send_;
  std::map<Address, Question> open_;  // by folded destination
  std::map<uint64_t, Address> subjects_;
  std::deque<uint64_t> unsent_;
  size_t on_first_try_ = 0;
  uint64_t last_transaction_;
};

}  // namespace ibx::acm
