#include "collect/security_reader.h"

#include <algorithm>
#include <unordered_map>

#include "collect/mad_failure.h"
#include "collect/partition_reader.h"
#include "collect/port_access.h"
#include "mad/batch.h"
#include "model/analysis/memberships.h"

namespace ibx {
namespace {

class SecurityReader final : public Task {
 public:
  SecurityReader(Engine& engine, const Topology& topology, std::function<void(Security)> done)
      : topology_(topology), access_(topology, engine.port()), done_(std::move(done)), batch_(engine) {
    if (auto obstacle = access_.obstacle(Failure::Step::security, "the states of M_Keys")) {
      security_.failures.push_back(*std::move(obstacle));
      batch_.run(0, {}, [this] { finish(); });
      return;
    }
    ends_ = topology.graph.end_ports();
    batch_.run(
        ends_.size(), [this](size_t index) { ask(ends_[index]); }, [this] { read_switch_tables(); });
  }

 private:
  void ask(PortRef end) {
    const auto request = access_.get(end, PortInfo::id, end.port);
    if (!request) return give_up(end, request.error());
    batch_.submit(*request, [this, end](const MadResult<Reply>& reply) {
      if (!reply) return give_up(end, caused_by({.route = access_.route_to(end)}, reply.error()));
      take(end, smp_data<PortInfo>(*reply));
    });
  }

  void take(PortRef end, const PortInfo& info) {
    const uint64_t key = info.get(PortInfo::m_key);
    if (key == 0) {
      return security_.keys.push_back(
          {end, info.get(PortInfo::m_key_protection) == 1 ? KeyState::hidden : KeyState::none});
    }
    const auto [first, is_new] = first_with_key_.try_emplace(key, security_.keys.size());
    security_.keys.push_back({end, is_new ? KeyState::own : KeyState::shared});
    if (!is_new) security_.keys[first->second].state = KeyState::shared;
  }

  void give_up(PortRef end, Failure failure) {
    failure.node = end.node;
    if (end.port != 0) failure.port = end.port;
    failure.attribute = PortInfo::attribute_name;
    security_.failures.push_back(std::move(failure));
  }

  void read_switch_tables() {
    std::vector<PortRef> ports = ports_facing_hosts(topology_.graph);
    std::erase_if(ports, [this](PortRef port) { return !enforces_partitions(topology_.graph, port); });
    tables_ = start_reading_partitions_of(batch_.engine(), topology_, std::move(ports), [this](Partitions read) {
      security_.switch_tables = std::move(read.tables);
      std::ranges::move(read.failures, std::back_inserter(security_.failures));
      finish();
    });
  }

  void finish() {
    std::ranges::sort(security_.keys, {}, &PortKeyState::port);
    std::ranges::sort(security_.failures, {}, &Failure::at);
    for (Failure& failure : security_.failures) failure.step = Failure::Step::security;
    std::exchange(done_, nullptr)(std::move(security_));
  }

  const Topology& topology_;
  PortAccess access_;
  std::function<void(Security)> done_;
  std::vector<PortRef> ends_;
  std::unordered_map<uint64_t, size_t> first_with_key_;  // places in `security_.keys`
  Security security_;
  std::unique_ptr<Task> tables_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Task> start_reading_security(Engine& engine, const Topology& topology,
                                             std::function<void(Security)> done) {
  return std::make_unique<SecurityReader>(engine, topology, std::move(done));
}

}  // namespace ibx
