#include "collect/agent_reader.h"

#include "collect/mad_failure.h"
#include "mad/pma.h"
#include "wire/class_facts.h"

namespace ibx {
namespace {

// In the order of reading. A later one is read only for counters that are still missing or need confirming.
const std::array<const PmaAttribute*, 4> sweep_attributes{&pma::extended_counters, &pma::port_counters,
                                                          &pma::rcv_error_details, &pma::xmit_discard_details};

}  // namespace

AgentReader::AgentReader(Engine& engine, const Endpoint& agent, std::span<PortReading> readings, CounterSet wanted,
                         std::optional<AgentTraits> traits, Done done, NarrowErrors narrow_errors)
    : engine_(engine),
      agent_(agent),
      readings_(readings),
      missing_(wanted),
      outcome_{traits},
      done_(std::move(done)),
      narrow_errors_(narrow_errors),
      next_reading_(readings.size()) {
  // If there is nothing to read it asks for ClassPortInfo all the same, so that `done` still runs from the event loop.
  if (traits && begin_next_attribute()) {
    advance();
  } else {
    ask(pma::class_port_info, readings.front().port.port, 0, &AgentReader::on_capabilities);
  }
}

void AgentReader::ask(const PmaAttribute& attribute, PortNumber port, size_t reading, Handler handler) {
  const PortReading& first = readings_.front();
  Request request = pma_get(agent_, attribute, port);
  if (first.guid != Guid{}) request.target = Target::node(raw(first.guid));
  batch_.submit(request, [this, reading, handler](const MadResult<Reply>& reply) {
    (this->*handler)(reading, reply);
    advance();
  });
}

void AgentReader::on_capabilities(size_t /*reading*/, const MadResult<Reply>& reply) {
  if (reply) {
    outcome_.traits = {PmaCapabilities::of(ClassPortInfo::from(pma_data(*reply).bytes))};
  } else if (reply.error().unsupported()) {
    outcome_.traits = AgentTraits{};  // PortCounters needs no capability
  } else {
    fail(reply.error(), std::nullopt);
  }
}

void AgentReader::on_sum(size_t /*reading*/, const MadResult<Reply>& reply) {
  if (!reply && reply.error().kind != MadFailure::Kind::status) return fail(reply.error(), std::nullopt);
  if (reply) {
    PortReading sum;
    store(sum, pma_data(*reply));
    if (sum.counters.nonzero().empty() && sum.counters.unbelievable().empty()) {
      for (PortReading& reading : readings_) store(reading, PmaData{});
      return;
    }
  }
  next_reading_ = 0;
}

void AgentReader::on_port(size_t reading, const MadResult<Reply>& reply) {
  if (reply) return store(readings_[reading], pma_data(*reply));
  if (reply.error().unsupported() && do_without_attribute()) return;
  const bool only_this_port = reply.error().kind == MadFailure::Kind::status && !reply.error().unsupported();
  fail(reply.error(), only_this_port ? std::optional(readings_[reading].port.port) : std::nullopt);
}

void AgentReader::advance() {
  const size_t window = facts_of(MadClass::performance).per_node;
  do {
    for (; !given_up_ && next_reading_ < readings_.size() && batch_.pending() < window; ++next_reading_) {
      ask(*attribute_, readings_[next_reading_].port.port, next_reading_, &AgentReader::on_port);
    }
    if (batch_.pending() != 0) return;
  } while (!given_up_ && begin_next_attribute());

  if (outcome_.failure && narrow_errors_ == NarrowErrors::always) drop_unconfirmed_errors();
  const Done done = std::move(done_);
  done(Outcome(std::move(outcome_)));
}

bool AgentReader::begin_next_attribute() {
  while (attributes_begun_ < sweep_attributes.size()) {
    attribute_ = sweep_attributes[attributes_begun_++];
    if (attribute_ == &pma::port_counters) missing_ = missing_ | errors_to_confirm();
    taken_ = (missing_ - outcome_.traits->refused) & attribute_->counters(outcome_.traits->capabilities);
    if (taken_.empty()) continue;
    missing_ = missing_ - taken_;
    if (should_read_sum_first()) {
      ask(*attribute_, all_ports, 0, &AgentReader::on_sum);
    } else {
      next_reading_ = 0;
    }
    return true;
  }
  return false;
}

// The error counters whose 64-bit value must be confirmed by reading PortCounters too.
CounterSet AgentReader::errors_to_confirm() const {
  CounterSet to_confirm;
  for (const PortReading& reading : readings_) {
    to_confirm = to_confirm | reading.counters.unbelievable();
    if (narrow_errors_ == NarrowErrors::always) to_confirm = to_confirm | reading.wide;
  }
  return to_confirm & error_counters;
}

// Some adapters leave a 64-bit error counter at 0 while the narrow one counts. If the narrow one could not be read,
// that 0 would make the port look clean and its metric fall, so it is dropped.
void AgentReader::drop_unconfirmed_errors() {
  for (PortReading& reading : readings_) {
    const CounterSet unconfirmed = (reading.wide & error_counters) - reading.from_both;
    reading.counters.keep_only((reading.counters.known() | reading.counters.unbelievable()) - unconfirmed);
    reading.wide = reading.wide - unconfirmed;
  }
}

// If a switch's sum over all ports is zero, its ports need not be read one by one. That is not worth trying for traffic
// counters, which are never zero.
bool AgentReader::should_read_sum_first() const {
  return readings_.size() > 2 && (taken_ & traffic_counters).empty() &&
         outcome_.traits->capabilities.has(PmaCapabilities::all_port_select);
}

void AgentReader::store(PortReading& reading, const PmaData& data) const {
  if (reading.counters.known().empty() || taken_.contains(Counter::xmit_data))
    reading.time = engine_.loop().wall_time();
  for (const PmaField& field : attribute_->fields) {
    if (!field.counter || !taken_.contains(*field.counter)) continue;
    const uint64_t value = field.read(data);
    if (attribute_ == &pma::extended_counters) {
      reading.take_wide(*field.counter, value);
    } else {
      reading.take_narrow(*field.counter, value, value == field.full());
    }
  }
}

// An optional attribute that the agent turns out to lack is no failure.
bool AgentReader::do_without_attribute() {
  if (attribute_ == &pma::port_counters) return false;
  if (attribute_ != &pma::extended_counters) {
    outcome_.traits->refused = outcome_.traits->refused | taken_;
  } else {
    outcome_.traits->capabilities.forget_extended();
    for (PortReading& reading : readings_) reading = {reading.port, reading.guid};
  }
  missing_ = missing_ | taken_;
  stop_asking();
  return true;
}

// Without a port, the failure is the whole agent's, and ends the reading.
void AgentReader::fail(const MadFailure& failure, std::optional<PortNumber> port) {
  if (!port) {
    given_up_ = true;
    stop_asking();
  }

  // Failures at several ports are told as one, of the whole switch.
  if (outcome_.failure && outcome_.failure->port != port) port.reset();
  outcome_.failure = caused_by({.node = readings_.front().port.node,
                                .attribute = std::string(attribute_->name),
                                .port = port,
                                .step = Failure::Step::counters},
                               failure);
  // The JSON of a counter failure has the kind `refused` for a malformed reply too, and the LID audit relies on that.
  if (outcome_.failure->kind == Failure::Kind::bad_data) outcome_.failure->kind = Failure::Kind::refused;
}

void AgentReader::stop_asking() {
  batch_.cancel_all();
  next_reading_ = readings_.size();
}

}  // namespace ibx
