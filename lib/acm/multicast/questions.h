#pragma once

#include <list>
#include <map>

#include "acm/multicast/group_message.h"
#include "acm/settings/options.h"

namespace ibx::acm {

// Whether a client waits for a lookup. After a NODELAY request none does, and the lookup only fills the cache.
enum class Urgency : uint8_t { awaited, background };

// Background lookups may take only half of a limit, so that they cannot shut out a client that waits.
constexpr size_t share_of_limit(size_t limit, Urgency urgency) {
  return urgency == Urgency::awaited ? limit : limit / 2;
}

// The questions that one member has put to its group, with their pacing and retries. Equal questions share one.
class Questions {
 public:
  using Answer = Result<Gid, Status>;
  using Done = std::function<void(const Answer&)>;
  using Send = std::function<void(const GroupMessage&)>;

  // Every member has to read each question, so each urgency has only `window` new ones out at a time. A question
  // leaves the window with its answer or after `window_time`, by when a live owner would usually have answered.
  static constexpr size_t window = 16, max_open = 8192;
  static constexpr Duration window_time = std::chrono::milliseconds(200);

  Questions(EventLoop& loop, const Options& options, Send send);

  // `on_query` runs unless the question is open already.
  void ask(const Address& destination, const Address& source, Urgency urgency, Done done,
           const EventLoop::Action& on_query);
  // The address that was asked for under this transaction id, if that question is still open.
  [[nodiscard]] std::optional<Address> subject_of(uint64_t transaction) const;
  [[nodiscard]] bool is_open(const Address& destination) const { return open_.contains(destination.folded()); }
  void settle(const Address& destination, const Answer& answer);
  void settle_all(Status failure);
  // Repeats the open questions. Those tried before the group was joined never went out.
  void send_again();

 private:
  struct Queue {
    std::list<uint64_t> unsent;  // transactions, the last asked for at the back
    size_t in_window = 0;
    bool takes_newest = false;
  };
  struct Question {
    explicit Question(EventLoop& loop) : wait(loop), leave_window(loop) {}
    GroupMessage message;
    unsigned tries = 0;
    Queue* queue = nullptr;               // where it waits or, once sent, in whose window it counts
    std::list<uint64_t>::iterator place;  // while it waits
    Timer wait, leave_window;
    std::vector<Done> waiting;
  };

  void enqueue(Question& question, Queue& queue);
  void leave_queue(Question& question);
  void fill_window(Queue& queue);
  void try_once_more(Question& question);

  EventLoop& loop_;
  const Options& options_;
  Send send_;
  std::map<Address, Question> open_;  // by folded destination
  std::map<uint64_t, Address> subjects_;
  Queue awaited_, background_;
  uint64_t last_transaction_;
};

}  // namespace ibx::acm
