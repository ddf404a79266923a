#include "acm/multicast/questions.h"

namespace ibx::acm {

// The ids start from the clock, so that a reply to an earlier daemon fits no question.
Questions::Questions(EventLoop& loop, const Options& options, Send send)
    : loop_(loop),
      options_(options),
      send_(std::move(send)),
      last_transaction_(static_cast<uint64_t>(loop.now().time_since_epoch().count())) {}

void Questions::ask(const Address& destination, const Address& source, Urgency urgency, Done done,
                    const EventLoop::Action& on_query) {
  if (open_.size() >= share_of_limit(max_open, urgency) && !is_open(destination)) {
    return done(tl::make_unexpected(Status::no_memory));
  }
  const auto [place, is_new] = open_.try_emplace(destination.folded(), loop_);
  Question& question = place->second;
  question.waiting.push_back(std::move(done));
  if (is_new) {
    on_query();
    question.message = {.transaction = ++last_transaction_, .source = source, .destination = destination};
    subjects_[last_transaction_] = place->first;
  }
  if (question.tries > 0) return;
  enqueue(question, urgency == Urgency::awaited || question.queue == &awaited_ ? awaited_ : background_);
}

void Questions::enqueue(Question& question, Queue& queue) {
  leave_queue(question);
  question.queue = &queue;
  question.place = queue.unsent.insert(queue.unsent.end(), question.message.transaction);
  fill_window(queue);
}

void Questions::leave_queue(Question& question) {
  Queue* queue = std::exchange(question.queue, nullptr);
  if (queue == nullptr) return;
  if (question.tries == 0) {
    queue->unsent.erase(question.place);
    return;
  }
  --queue->in_window;
  fill_window(*queue);
}

// Sends the oldest and the newest question in turn. So none waits for ever, and a backlog of names that nobody answers
// for does not delay a new question.
void Questions::fill_window(Queue& queue) {
  while (queue.in_window < window && !queue.unsent.empty()) {
    Question& question = open_.at(subjects_.at(queue.takes_newest ? queue.unsent.back() : queue.unsent.front()));
    queue.takes_newest = !queue.takes_newest;
    queue.unsent.erase(question.place);
    ++queue.in_window;
    question.leave_window.start_after(window_time, [this, &question] { leave_queue(question); });
    try_once_more(question);
  }
}

// The first retry comes early, because a stock daemon that gets several questions at once from one host answers only
// the last.
void Questions::try_once_more(Question& question) {
  if (question.tries > options_.retries) {
    return settle(question.message.destination, tl::make_unexpected(Status::no_data));
  }
  const bool is_brief = ++question.tries == 1 && options_.retries > 0;
  question.wait.start_after(is_brief ? options_.timeout / 4 : options_.timeout,
                            [this, &question] { try_once_more(question); });
  send_(question.message);
}

std::optional<Address> Questions::subject_of(uint64_t transaction) const {
  const auto found = subjects_.find(transaction);
  return found != subjects_.end() ? std::optional(found->second) : std::nullopt;
}

void Questions::settle(const Address& destination, const Answer& answer) {
  auto settled = open_.extract(destination.folded());
  if (settled.empty()) return;
  Question& question = settled.mapped();
  subjects_.erase(question.message.transaction);
  leave_queue(question);
  for (const Done& done : question.waiting) done(answer);
}

void Questions::settle_all(Status failure) {
  // Unsent questions leave their queues first. Otherwise settling one question would make room and send the next.
  for (auto& [subject, question] : open_) {
    if (question.tries == 0) leave_queue(question);
  }
  for (const auto& [transaction, subject] : std::map(subjects_)) settle(subject, tl::make_unexpected(failure));
}

void Questions::send_again() {
  for (const auto& [subject, question] : open_) {
    if (question.tries > 0) send_(question.message);
  }
}

}  // namespace ibx::acm
