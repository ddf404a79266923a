#include "acm/multicast/questions.h"

namespace ibx::acm {

// The ids start from the clock, so that a reply to an earlier daemon fits no question.
Questions::Questions(EventLoop& loop, const Options& options, Send send)
    : loop_(loop),
      options_(options),
      send_(std::move(send)),
      last_transaction_(static_cast<uint64_t>(loop.now().time_since_epoch().count())) {}

void Questions::ask(const Address& destination, const Address& source, Done done, const EventLoop::Action& on_query) {
  if (open_.size() >= max_open && !is_open(destination)) return done(tl::make_unexpected(Status::no_memory));
  const auto [place, is_new] = open_.try_emplace(destination.folded(), loop_);
  place->second.waiting.push_back(std::move(done));
  if (!is_new) return;
  on_query();
  place->second.message = {.transaction = ++last_transaction_, .source = source, .destination = destination};
  subjects_[last_transaction_] = place->first;
  unsent_.push_back(last_transaction_);
  start_next();
}

void Questions::start_next() {
  while (on_first_try_ < window && !unsent_.empty()) {
    const auto subject = subject_of(unsent_.front());
    unsent_.pop_front();
    if (subject) try_once_more(open_.at(*subject));
  }
}

// The first wait is short: a stock owner answers only the last of the questions that it gets at once from one asker.
void Questions::try_once_more(Question& question) {
  if (question.tries > options_.retries) {
    return settle(question.message.destination, tl::make_unexpected(Status::no_data));
  }
  if (++question.tries == 1) ++on_first_try_;
  const bool is_brief = question.tries == 1 && options_.retries > 0;
  question.wait.start_after(is_brief ? options_.timeout / 4 : options_.timeout,
                            [this, &question] { try_once_more(question); });
  send_(question.message);
  if (question.tries != 2) return;
  --on_first_try_;
  start_next();
}

std::optional<Address> Questions::subject_of(uint64_t transaction) const {
  const auto found = subjects_.find(transaction);
  return found != subjects_.end() ? std::optional(found->second) : std::nullopt;
}

void Questions::settle(const Address& destination, const Answer& answer) {
  const auto settled = open_.extract(destination.folded());
  if (settled.empty()) return;
  const Question& question = settled.mapped();
  subjects_.erase(question.message.transaction);
  if (question.tries == 1) --on_first_try_;
  start_next();
  for (const Done& done : question.waiting) done(answer);
}

void Questions::settle_all(Status failure) {
  unsent_.clear();
  for (const auto& [transaction, subject] : std::exchange(subjects_, {})) settle(subject, tl::make_unexpected(failure));
}

void Questions::send_again() {
  for (const auto& [subject, question] : open_) {
    if (question.tries > 0) send_(question.message);
  }
}

}  // namespace ibx::acm
