#include "collect/register_reader.h"

#include <algorithm>

#include "base/text.h"
#include "collect/mad_failure.h"

namespace ibx {
namespace {

// Quantum-3 has the most.
constexpr uint8_t most_local_ports = 148;
constexpr std::string_view port_map_step = "PLIB";

bool has_status(const MadFailure& why, uint16_t status) {
  return why.kind == MadFailure::Kind::status && (why.status & mad_status::invalid_field_mask) == status;
}

}  // namespace

template <typename Register>
RegisterReader::Step RegisterReader::step_for(std::string_view name, std::optional<Register>& into,
                                              std::optional<size_t> port) {
  Step step{name, Register::id, [&into](Bytes data) { into = Register::from(data); }, {}, port};
  if constexpr (Register::id == nvidia::ppcnt_id) step.selector.group = Register::group;
  if constexpr (Register::id == nvidia::pddr_id) step.selector.page = Register::page;
  return step;
}

void RegisterReader::start(const nvidia::Agent& agent, std::vector<Asked> ports) {
  agent_ = agent;
  asked_ = std::move(ports);
  batch_.submit(nvidia::get_general_info(agent_), [this](const MadResult<Reply>& reply) {
    take_general_info(reply);
    advance();
  });
}

void RegisterReader::take_general_info(const MadResult<Reply>& reply) {
  if (!reply) {
    const MadFailure& why = reply.error();
    if (why.kind == MadFailure::Kind::timeout) {
      own_.unsupported = "it does not answer the vendor class, or needs a VS_Key";
    } else if (why.kind == MadFailure::Kind::status) {
      own_.unsupported = "it refuses the vendor class";
    } else {
      fail("GeneralInfo", std::nullopt, why);
    }
    return;
  }
  own_.info = nvidia::GeneralInfo::from(reply->mad.get_bytes(nvidia::attribute_data));
  for (const Asked& asked : asked_) {
    ports_.push_back({{own_.node, asked.port}});
    if (options_.details) details_.push_back({{own_.node, asked.port}});
  }
  for (size_t port = 0; port < asked_.size(); ++port) plan_port(port);
  if (options_.parts.sensors && node_.is_switch()) plan_sensors();
  if (steps_.empty() || own_.info->get(nvidia::GeneralInfo::has_registers)) return;
  own_.unsupported = "its firmware does not offer its registers";
  steps_.clear();
}

void RegisterReader::plan_port(size_t port) {
  if (options_.parts.error_rates) steps_.push_back(step_for("PPCNT group 0x16", ports_[port].errors, port));
  if (options_.parts.modules) {
    steps_.push_back(step_for("PDDR page 6", ports_[port].last_down, port));
    steps_.push_back({"PDDR page 3",
                      nvidia::pddr_id,
                      [this, port](Bytes data) { take_module(port, nvidia::ModulePage::from(data)); },
                      {.page = nvidia::ModulePage::page, .in_microwatts = true},
                      port});
  }
  if (!options_.details) return;
  steps_.push_back(step_for("PDDR page 0", details_[port].operation, port));
  steps_.push_back(step_for("PDDR page 1", details_[port].advice, port));
  steps_.push_back(step_for("PPHCR", details_[port].bins, port));
  steps_.push_back(step_for("PPCNT group 0x23", details_[port].histogram, port));
}

// Some firmware gives dBm whatever is asked for. A limit that is the same in both units shows that, once for a node.
void RegisterReader::take_module(size_t port, const nvidia::ModulePage& page) {
  using nvidia::ModulePage;
  const auto keep = [this, port](const ModulePage& chosen) {
    ports_[port].module = chosen;
    ports_[port].power_in_microwatts = gives_microwatts_.value_or(false);
  };
  const auto is_zero = [&page](const auto& field) {
    return std::ranges::all_of(page.get_bytes(field), [](uint8_t byte) { return byte == 0; });
  };
  const uint16_t limit = page.get(ModulePage::rx_power_high);
  const bool has_power = limit != 0 || !is_zero(ModulePage::rx_power) || !is_zero(ModulePage::tx_power);
  if (gives_microwatts_ || !has_power) return keep(page);
  const auto compare = [this, page, limit, keep](Bytes data) {
    const ModulePage in_dbm = ModulePage::from(data);
    if (limit != 0) gives_microwatts_ = in_dbm.get(ModulePage::rx_power_high) != limit;
    keep(gives_microwatts_.value_or(false) ? page : in_dbm);
  };
  steps_.push_front({"PDDR page 3", nvidia::pddr_id, compare, {.page = ModulePage::page}, port});
}

void RegisterReader::plan_sensors() {
  SwitchSensors& sensors = own_.sensors;
  steps_.push_back(step_for("MSGI", sensors.system));
  steps_.push_back(step_for("MTMP", sensors.temperature));
  steps_.push_back({"MFCR", nvidia::FanControl::id, [this](Bytes data) {
                      plan_fans(nvidia::FanControl::from(data).get(nvidia::FanControl::tachometers));
                    }});
  steps_.push_back(step_for("FORE", sensors.fan_alarms));
  // Last, since a broken supply is known to hang the bus on which it is read.
  steps_.push_back(step_for("MSPS", sensors.supplies));
}

void RegisterReader::plan_fans(uint16_t tachometers) {
  using nvidia::FanSpeed;
  for (uint8_t number = 16; number-- > 0;) {
    if ((tachometers >> number & 1) == 0) continue;
    const auto take = [this, number](Bytes data) {
      own_.sensors.fans.push_back(FanSpeed::from(data).set(FanSpeed::tachometer, number));
    };
    steps_.push_front({"MFSM", FanSpeed::id, take, {.tachometer = number}});
  }
}

void RegisterReader::plan_port_map() {
  using nvidia::PortMapping;
  local_ports_.emplace();
  // An adapter's first port is local port 1. No source says what its others are.
  if (!node_.is_switch()) {
    local_ports_->emplace(1, 1);
    return;
  }
  for (uint8_t local = most_local_ports; local > 0; --local) {
    const auto take = [this, local](Bytes data) {
      const uint16_t port = PortMapping::from(data).get(PortMapping::infiniband_port);
      if (port == 0 || port > node_.port_count()) return;
      local_ports_->emplace(static_cast<PortNumber>(port), local);
      if (std::ranges::all_of(asked_, [this](const Asked& asked) { return local_ports_->contains(asked.port); })) {
        std::erase_if(steps_, [](const Step& step) { return step.name == port_map_step; });
      }
    };
    steps_.push_front({port_map_step, PortMapping::id, take, {.port = local}});
  }
}

void RegisterReader::advance() {
  while (!steps_.empty()) {
    Step step = std::move(steps_.front());
    steps_.pop_front();
    if (lacking_.contains(step.name)) continue;
    if (step.port) {
      const PortNumber number = asked_[*step.port].port;
      if (local_ports_ && !local_ports_->contains(number)) {
        own_.unsupported = "it takes no InfiniBand port numbers, and its own are not known for every port";
        continue;
      }
      step.selector.by_infiniband_number = !local_ports_;
      step.selector.port = local_ports_ ? local_ports_->at(number) : number;
    }
    const Request request =
        nvidia::get_register(step.port ? asked_[*step.port].agent : agent_, step.register_id, step.selector);
    batch_.submit(request, [this, sent = std::move(step)](const MadResult<Reply>& reply) {
      if (!reply) {
        take_refusal(sent, reply.error());
      } else if (reply->mad.get(Mad::modifier) != sent.register_id) {
        fail(sent.name, sent.port, {MadFailure::Kind::bad_reply, MadClass::nvidia, 0, "it is about another register"});
      } else {
        if (sent.selector.by_infiniband_number) taking_infiniband_numbers_.insert(sent.register_id);
        sent.take(reply->mad.get_bytes(nvidia::register_data));
      }
      advance();
    });
    return;
  }
  finish();
}

void RegisterReader::take_refusal(Step step, const MadFailure& why) {
  if (why.unsupported()) {
    own_.unsupported = "it refuses to give its registers";
    return steps_.clear();
  }
  if (has_status(why, nvidia::status_no_such_register)) {
    lacking_.insert(step.name);
    return;
  }
  if (has_status(why, mad_status::bad_value)) {
    if (step.name == port_map_step) return;  // not every local number is a port
    if (step.selector.by_infiniband_number && !taking_infiniband_numbers_.contains(step.register_id)) {
      steps_.push_front(std::move(step));
      return plan_port_map();
    }
  }
  fail(step.name, step.port, why);
  if (why.kind == MadFailure::Kind::status || steps_.empty()) return;
  // A node that is busy, or has stopped answering, is left alone.
  steps_.clear();
  into_.failures.back().reason += "; the node was asked no more";
}

void RegisterReader::fail(std::string_view what, std::optional<size_t> port, const MadFailure& why) {
  // One refusal is enough to say that a port was not read in full.
  if (port && !failed_ports_.insert(*port).second && why.kind == MadFailure::Kind::status) return;
  into_.failures.push_back(caused_by({.node = own_.node,
                                      .attribute = std::string(what),
                                      .port = port ? std::optional(asked_[*port].port) : std::nullopt,
                                      .step = Failure::Step::hardware},
                                     why));
}

void RegisterReader::finish() {
  if (own_.unsupported.empty() && !lacking_.empty()) {
    own_.unsupported = "it lacks " + join(std::vector<std::string>(lacking_.begin(), lacking_.end()), ", ");
  }
  if (own_.info || !own_.unsupported.empty()) into_.nodes.push_back(std::move(own_));
  for (const PortHardware& port : ports_) {
    if (port.errors || port.last_down || port.module) into_.ports.push_back(port);
  }
  into_.details.insert(into_.details.end(), details_.begin(), details_.end());
  std::exchange(done_, nullptr)();
}

}  // namespace ibx
