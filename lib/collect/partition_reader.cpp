#include "collect/partition_reader.h"

#include <algorithm>

#include "collect/mad_failure.h"
#include "collect/port_access.h"
#include "mad/batch.h"
#include "wire/smp_tables.h"

namespace ibx {
namespace {

class PartitionReader final : public Task {
 public:
  PartitionReader(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                  std::function<void(Partitions)> done);

 private:
  void ask_for_next_block(PKeyTable table);
  void give_up(PortRef end, Failure failure);
  void finish();

  const Graph& graph_;
  PortAccess access_;
  std::vector<PortRef> ends_;
  std::function<void(Partitions)> done_;
  Partitions partitions_;
  Batch batch_;
};

PartitionReader::PartitionReader(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                                 std::function<void(Partitions)> done)
    : graph_(topology.graph), access_(topology, engine.port()), done_(std::move(done)), batch_(engine) {
  if (auto obstacle = access_.obstacle(Failure::Step::partitions, "P_Key tables")) {
    partitions_.failures.push_back(*std::move(obstacle));
  } else {
    ends_ = std::move(ends);
  }
  batch_.run(
      ends_.size(), [this](size_t index) { ask_for_next_block({ends_[index]}); }, [this] { finish(); });
}

// A table may have gaps, so an empty block does not end it. One block at a time, so that a failure ends the asking.
void PartitionReader::ask_for_next_block(PKeyTable table) {
  const Node& node = graph_.node(table.port.node);
  const PortNumber outer_port = node.is_switch() ? table.port.port : 0;
  const size_t capacity = std::max<size_t>(outer_port != 0 ? node.switch_info.get(SwitchInfo::partition_capacity)
                                                           : node.info.get(NodeInfo::partition_capacity),
                                           1);
  const auto number = static_cast<unsigned>(table.pkeys.size() / PKeyBlock::entries);
  const auto request = access_.get(table.port, PKeyBlock::id, PKeyBlock::modifier(outer_port, number));
  if (!request) return give_up(table.port, request.error());
  batch_.submit(*request, [this, capacity, read = std::move(table)](const MadResult<Reply>& reply) mutable {
    if (!reply) return give_up(read.port, caused_by({.route = access_.route_to(read.port)}, reply.error()));
    const auto block = smp_data<PKeyBlock>(*reply);
    for (unsigned entry = 0; entry < PKeyBlock::entries && read.pkeys.size() < capacity; ++entry) {
      read.pkeys.push_back(block.at(entry));
    }
    if (read.pkeys.size() < capacity) return ask_for_next_block(std::move(read));
    while (!read.pkeys.empty() && read.pkeys.back() == 0) read.pkeys.pop_back();
    read.pkeys.shrink_to_fit();
    partitions_.tables.push_back(std::move(read));
  });
}

void PartitionReader::give_up(PortRef end, Failure failure) {
  failure.step = Failure::Step::partitions;
  failure.node = end.node;
  if (end.port != 0) failure.port = end.port;
  failure.attribute = PKeyBlock::attribute_name;
  partitions_.failures.push_back(std::move(failure));
}

void PartitionReader::finish() {
  std::ranges::sort(partitions_.tables, {}, &PKeyTable::port);
  std::ranges::sort(partitions_.failures, {}, &Failure::at);
  std::exchange(done_, nullptr)(std::move(partitions_));
}

}  // namespace

std::unique_ptr<Task> start_reading_partitions(Engine& engine, const Topology& topology,
                                               std::function<void(Partitions)> done) {
  return start_reading_partitions_of(engine, topology, topology.graph.end_ports(), std::move(done));
}

std::unique_ptr<Task> start_reading_partitions_of(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                                                  std::function<void(Partitions)> done) {
  return std::make_unique<PartitionReader>(engine, topology, std::move(ends), std::move(done));
}

}  // namespace ibx
