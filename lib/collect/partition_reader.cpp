#include "collect/partition_reader.h"

#include <algorithm>

#include "collect/mad_failure.h"
#include "mad/batch.h"
#include "mad/smp.h"
#include "wire/smp_tables.h"

namespace ibx {
namespace {

class PartitionReader final : public Task {
 public:
  PartitionReader(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                  std::function<void(Partitions)> done);

 private:
  [[nodiscard]] std::string_view obstacle() const;
  [[nodiscard]] bool can_go_by_lid() const { return local_.active() && !local_.has_planes; }
  void ask(PortRef end);
  void ask_for_next_block(const SmpAddress& address, PKeyTable table);
  void give_up(PortRef end, Failure failure);
  void finish();

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  const LidIndex lids_{graph_};
  const LocalPort local_;
  std::vector<PortRef> ends_;
  std::function<void(Partitions)> done_;
  Partitions partitions_;
  Batch batch_;
};

PartitionReader::PartitionReader(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                                 std::function<void(Partitions)> done)
    : topology_(topology), local_(engine.port()), done_(std::move(done)), batch_(engine) {
  if (const std::string_view why = obstacle(); why.empty()) {
    ends_ = std::move(ends);
  } else {
    partitions_.failures.push_back(
        {.kind = Failure::Kind::not_run,
         .reason = fmt::format("P_Key tables cannot be read, because {} {}", to_string(local_.name), why),
         .step = Failure::Step::partitions});
  }
  batch_.run(
      ends_.size(), [this](size_t index) { ask(ends_[index]); }, [this] { finish(); });
}

std::string_view PartitionReader::obstacle() const {
  if (!local_.smi) return "has no QP0";
  if (!topology_.has_routes() && !can_go_by_lid()) return "needs directed routes, which this topology lacks";
  return {};
}

void PartitionReader::ask(PortRef end) {
  const auto route = topology_.has_routes() ? graph_.route_to(end) : std::nullopt;
  const Lid lid = graph_.node(end.node).lid(end.port);
  if (route) {
    ask_for_next_block(SmpAddress::directed(*route), {end});
  } else if (!can_go_by_lid() || !is_unicast(lid)) {
    give_up(end, {.kind = Failure::Kind::no_lid, .reason = "neither a directed route nor a LID leads there"});
  } else if (lids_.is_shared(lid)) {
    give_up(end, {.kind = Failure::Kind::duplicate_lid, .reason = "another port has the same LID"});
  } else {
    ask_for_next_block(SmpAddress::by_lid(lid), {end});
  }
}

// A table may have gaps, so an empty block does not end it. One block at a time, so that a failure ends the asking.
void PartitionReader::ask_for_next_block(const SmpAddress& address, PKeyTable table) {
  const Node& node = graph_.node(table.port.node);
  const size_t capacity = std::max<size_t>(node.info.get(NodeInfo::partition_capacity), 1);
  const auto number = static_cast<unsigned>(table.pkeys.size() / PKeyBlock::entries);
  Request request = smp_get(address, PKeyBlock::id, PKeyBlock::modifier(0, number));
  request.target = Target::node(raw(node.guid()));
  batch_.submit(request, [this, address, capacity, read = std::move(table)](const MadResult<Reply>& reply) mutable {
    if (!reply) return give_up(read.port, caused_by({.route = address.route}, reply.error()));
    const auto block = smp_data<PKeyBlock>(*reply);
    for (unsigned entry = 0; entry < PKeyBlock::entries && read.pkeys.size() < capacity; ++entry) {
      read.pkeys.push_back(block.at(entry));
    }
    if (read.pkeys.size() < capacity) return ask_for_next_block(address, std::move(read));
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
