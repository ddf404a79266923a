#include "collect/register_reader.h"

#include <algorithm>
#include <bitset>

#include "base/text.h"
#include "collect/mad_failure.h"
#include "model/analysis/hardware_limits.h"

namespace ibx {
namespace {

// Quantum-3 has the most.
constexpr uint8_t most_local_ports = 148;

bool is_port_map(uint16_t register_id) {
  return register_id == nvidia::PortMapping::id || register_id == nvidia::PanelMapping::id;
}

// Each local number once, the likeliest first: a port that is not split has an odd one, often twice its own less 1.
std::vector<uint8_t> local_numbers_to_try(std::span<const RegisterReader::Asked> ports) {
  std::vector<uint8_t> numbers;
  std::bitset<most_local_ports + 1> is_listed;
  const auto add = [&](unsigned local) {
    if (local > most_local_ports || is_listed[local]) return;
    is_listed[local] = true;
    numbers.push_back(static_cast<uint8_t>(local));
  };
  for (const RegisterReader::Asked& asked : ports) add(2U * asked.port - 1);
  for (const unsigned first : {1, 2}) {
    for (unsigned local = first; local <= most_local_ports; local += 2) add(local);
  }
  return numbers;
}

// InfiniBand numbers follow the panel. 0 where that is not known to hold.
unsigned infiniband_port_in(const nvidia::PanelMapping& place) {
  using P = nvidia::PanelMapping;
  if (place.get(P::cage) == 0 || place.get(P::is_management) || place.get(P::split_log2) != 0) return 0;
  return ((place.get(P::cage) - 1U) << place.get(P::ports_in_cage_log2)) +
         std::max<unsigned>(place.get(P::place_in_cage), 1);
}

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
  if (!asked_.empty()) plan_port_map();
  for (size_t port = 0; port < asked_.size(); ++port) plan_port(port);
  if (options_.parts.sensors && node_.is_switch()) plan_sensors();
  if (steps_.empty() || own_.info->get(nvidia::GeneralInfo::has_registers)) return;
  own_.unsupported = "its firmware does not offer its registers";
  steps_.clear();
}

void RegisterReader::plan_port(size_t port) {
  if (options_.parts.error_rates) {
    steps_.push_back({"PPCNT group 0x16",
                      nvidia::ppcnt_id,
                      [this, port](Bytes data) { take_errors(port, nvidia::ErrorStatistics::from(data)); },
                      {.group = nvidia::ErrorStatistics::group},
                      port});
  }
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

void RegisterReader::take_errors(size_t port, const nvidia::ErrorStatistics& counts) {
  constexpr uint8_t first_ndr_process = 4;
  ports_[port].errors = counts;
  const bool may_run_ndr = own_.info->get(nvidia::GeneralInfo::process) >= first_ndr_process ||
                           node_.rate(asked_[port].port).speed == Speed::ndr;
  if (may_run_ndr && nears_ndr_limits(counts)) steps_.push_front(step_for("PDDR page 0", ports_[port].operation, port));
}

// Some firmware gives dBm even when asked for microwatts. The first module of a node is therefore read in both units:
// if its alarm limit is the same number in both, the node gives only dBm.
void RegisterReader::take_module(size_t port, const nvidia::ModulePage& page) {
  using nvidia::ModulePage;
  if (is_optical(page) && local_ports_.contains(asked_[port].port)) {
    steps_.push_front(step_for("PMLP", ports_[port].lanes, port));
  }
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

// Ports go by the chip's own numbers, as in mlxlink. Firmware that ignored the request for InfiniBand's would give
// another port's values with no sign, and PMLP takes no others.
void RegisterReader::plan_port_map() {
  using nvidia::PanelMapping;
  using nvidia::PortMapping;
  if (!node_.is_switch()) {
    // An adapter's first port is local port 1, with all its planes. No source says what its others are.
    for (const Asked& asked : asked_) {
      if (asked.port == 1 || node_.planes(asked.port).size() > 1) local_ports_.emplace(asked.port, 1);
    }
    return;
  }
  if (const auto known = options_.port_maps.find(node_.guid()); known != options_.port_maps.end()) {
    local_ports_ = known->second;
  }
  if (maps_all_ports()) return;
  const std::vector<uint8_t> numbers = local_numbers_to_try(asked_);
  for (const uint8_t local : numbers) {
    const auto take = [this, local](Bytes data) {
      take_local_port(PortMapping::id, PortMapping::from(data).get(PortMapping::infiniband_port), local);
    };
    steps_.push_back({"PLIB", PortMapping::id, take, {.port = local}});
  }
  for (const uint8_t local : numbers) {
    const auto take = [this, local](Bytes data) {
      take_local_port(PanelMapping::id, infiniband_port_in(PanelMapping::from(data)), local);
    };
    steps_.push_back({"PLLP", PanelMapping::id, take, {.port = local}});
  }
}

void RegisterReader::take_local_port(uint16_t register_id, unsigned port, uint8_t local) {
  if (port == 0 || port > node_.port_count()) return;
  // PLIB names the InfiniBand port itself, so PLLP is only for a switch whose PLIB says nothing.
  if (register_id == nvidia::PortMapping::id && !std::exchange(has_plib_, true)) drop_steps(nvidia::PanelMapping::id);
  local_ports_.emplace(static_cast<PortNumber>(port), local);
  if (maps_all_ports()) drop_steps(register_id);
}

bool RegisterReader::maps_all_ports() const {
  return std::ranges::all_of(asked_, [this](const Asked& asked) { return local_ports_.contains(asked.port); });
}

// Puts the port's local number, or else its InfiniBand number, into the step. False if neither can be used.
bool RegisterReader::name_port(Step& step) {
  const PortNumber number = asked_[step.port.value()].port;
  const auto local = local_ports_.find(number);
  step.selector.by_infiniband_number = local == local_ports_.end();
  step.selector.port = step.selector.by_infiniband_number ? number : local->second;
  if (!step.selector.by_infiniband_number || !node_.is_switch() || local_ports_.empty()) return true;
  own_.unsupported = "its map of ports leaves some out";
  return false;
}

void RegisterReader::drop_steps(uint16_t register_id) {
  std::erase_if(steps_, [register_id](const Step& step) { return step.register_id == register_id; });
}

void RegisterReader::advance() {
  while (!steps_.empty()) {
    Step step = std::move(steps_.front());
    steps_.pop_front();
    if (lacking_.contains(step.name) || (step.port && !name_port(step))) continue;
    const Request request =
        nvidia::get_register(step.port ? asked_[*step.port].agent : agent_, step.register_id, step.selector);
    batch_.submit(request, [this, sent = std::move(step)](const MadResult<Reply>& reply) {
      if (!reply) {
        take_refusal(sent, reply.error());
      } else if (reply->mad.get(Mad::modifier) != sent.register_id) {
        fail(sent.name, sent.port, {MadFailure::Kind::bad_reply, MadClass::nvidia, 0, "it is about another register"});
      } else {
        sent.take(reply->mad.get_bytes(nvidia::register_data));
      }
      advance();
    });
    return;
  }
  finish();
}

void RegisterReader::take_refusal(const Step& step, const MadFailure& why) {
  if (is_port_map(step.register_id) && why.kind == MadFailure::Kind::status && !why.unsupported()) {
    // Not every local number is a port, and a switch need not have both registers.
    if (has_status(why, nvidia::status_no_such_register)) drop_steps(step.register_id);
    return;
  }
  if (why.unsupported()) {
    own_.unsupported = "it refuses to give its registers";
    return steps_.clear();
  }
  if (has_status(why, nvidia::status_no_such_register)) {
    lacking_.insert(step.name);
    return;
  }
  if (has_status(why, mad_status::bad_value) && step.selector.by_infiniband_number) {
    own_.unsupported = "it takes no InfiniBand port numbers, and its own are not known for every port";
    return;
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
  if (node_.is_switch() && !local_ports_.empty()) into_.port_maps[node_.guid()] = std::move(local_ports_);
  into_.details.insert(into_.details.end(), details_.begin(), details_.end());
  std::exchange(done_, nullptr)();
}

}  // namespace ibx
