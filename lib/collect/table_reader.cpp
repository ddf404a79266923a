#include "collect/table_reader.h"

#include <algorithm>

#include "collect/lane_reader.h"
#include "collect/mad_failure.h"
#include "collect/table_requests.h"
#include "mad/batch.h"

namespace ibx {
namespace {

// A few requests for each switch keep it busy, and many switches share the window.
constexpr unsigned requests_per_switch = 4;
// The subnet manager may be sweeping. Suspect blocks are read again after a pause, until they stay as they are.
constexpr Duration pause_for_sweep = std::chrono::milliseconds(250);
constexpr unsigned most_second_readings = 8;

class TableReader final : public Task {
 public:
  TableReader(Engine& engine, const Topology& topology, TableParts parts, std::function<void(Tables)> done,
              const SaSettings& sa);

 private:
  // What is left to ask of one switch.
  struct Agenda {
    std::vector<uint16_t> unicast;  // from the back
    std::vector<MulticastTable::Place> multicast;
    std::optional<Failure> failure;  // the first
    bool is_silent = false;
    bool has_changed = false;  // in this reading
  };

  [[nodiscard]] std::string_view obstacle(const LocalPort& local) const;
  void list_switches();
  void begin(size_t index);
  void plan(size_t index, const SwitchInfo& info);
  void ask_next(size_t index);
  void take_unicast(size_t index, unsigned number, const MadResult<Reply>& reply);
  void take_multicast(size_t index, MulticastTable::Place place, const MadResult<Reply>& reply);
  void note_failure(size_t index, std::string_view attribute, const MadFailure& why);
  void read(void (TableReader::*then)());
  void ask_about_adaptive_routing();
  void survey();
  void compare();
  void look_at_accused_ports();
  void read_lanes();
  void finish();

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  TableParts parts_;
  SaSettings sa_;
  std::function<void(Tables)> done_;
  Tables tables_;
  std::vector<Agenda> agendas_;  // beside tables_.switches
  unsigned second_readings_ = 0;
  std::optional<routing::RouteSurvey> survey_;
  std::map<NodeIndex, routing::SuspectBlocks> suspects_;
  std::unique_ptr<Task> lane_reader_;
  Timer pause_;
  Batch batch_;
};

TableReader::TableReader(Engine& engine, const Topology& topology, TableParts parts, std::function<void(Tables)> done,
                         const SaSettings& sa)
    : topology_(topology), parts_(parts), sa_(sa), done_(std::move(done)), pause_(engine.loop()), batch_(engine) {
  if (const std::string_view why = obstacle(engine.port()); why.empty()) {
    list_switches();
  } else {
    tables_.failures.push_back(
        {.kind = Failure::Kind::not_run,
         .reason = fmt::format("forwarding tables cannot be read, because {} {}", to_string(engine.port().name), why),
         .step = Failure::Step::tables});
  }
  read(parts_.evidence && !agendas_.empty() ? &TableReader::ask_about_adaptive_routing : &TableReader::finish);
}

void TableReader::read(void (TableReader::*then)()) {
  batch_.run(
      agendas_.size(), [this](size_t index) { begin(index); }, [this, then] { (this->*then)(); });
}

std::string_view TableReader::obstacle(const LocalPort& local) const {
  if (!local.smi) return "has no QP0";
  const bool can_go_by_lid = local.active() && !local.has_planes;
  return topology_.has_routes() || can_go_by_lid ? "" : "needs directed routes, which this topology lacks";
}

void TableReader::list_switches() {
  const LidIndex lids(graph_);
  for (NodeIndex node = 0; node < graph_.size(); ++node) {
    if (!graph_.node(node).is_switch()) continue;
    tables_.switches.push_back({node});
    Agenda& agenda = agendas_.emplace_back();
    const Lid lid = graph_.node(node).lid(0);
    if (topology_.has_routes() || (is_unicast(lid) && !lids.is_shared(lid))) continue;
    agenda.failure = {.kind = is_unicast(lid) ? Failure::Kind::duplicate_lid : Failure::Kind::no_lid,
                      .reason = "neither a directed route nor a LID of its own leads there"};
    agenda.is_silent = true;
  }
}

// The tops are read afresh: discovery's may be old, or missing.
void TableReader::begin(size_t index) {
  agendas_[index].has_changed = false;
  if (agendas_[index].is_silent || (second_readings_ != 0 && !suspects_.contains(tables_.switches[index].node))) return;
  const Request request = switch_get(topology_, tables_.switches[index].node, SwitchInfo::id);
  batch_.submit(request, [this, index](const MadResult<Reply>& reply) {
    if (!reply) return note_failure(index, SwitchInfo::attribute_name, reply.error());
    plan(index, smp_data<SwitchInfo>(*reply));
    for (unsigned started = 0; started < requests_per_switch; ++started) ask_next(index);
  });
}

void TableReader::plan(size_t index, const SwitchInfo& info) {
  using Masks = MulticastForwardingBlock;
  SwitchTables& tables = tables_.switches[index];
  Agenda& agenda = agendas_[index];
  if (parts_.unicast && info.get(SwitchInfo::linear_capacity) == 0) {
    agenda.failure = {.kind = Failure::Kind::refused, .reason = "it has no linear forwarding table"};
  } else if (parts_.unicast) {
    const std::optional<Lid> old_top = tables.unicast.top();
    tables.unicast.set_top(info.get(SwitchInfo::linear_top));
    const bool is_new = tables.unicast.top() != old_top;
    agenda.has_changed |= is_new;
    for (unsigned block = tables.unicast.block_count(); block-- > 0;) {
      if (is_new || suspects_[tables.node].unicast.contains(block)) agenda.unicast.push_back(block);
    }
  }
  if (!parts_.multicast) return;
  const uint16_t mlids = mlids_in_use(info);
  const bool is_new = tables.multicast.mlid_count != mlids;
  if (is_new) tables.multicast = {mlids};
  agenda.has_changed |= is_new;
  for (uint16_t block = 0; block * Masks::entries < mlids; ++block) {
    if (!is_new && !suspects_[tables.node].multicast.contains(block)) continue;
    for (uint8_t position = 0; position <= graph_.node(tables.node).port_count() / Masks::ports_per_mask; ++position) {
      agenda.multicast.push_back({block, position});
      if (is_new) tables.multicast.unread.insert({block, position});
    }
  }
}

void TableReader::ask_next(size_t index) {
  Agenda& agenda = agendas_[index];
  const NodeIndex node = tables_.switches[index].node;
  if (agenda.is_silent) return;
  if (!agenda.unicast.empty()) {
    const unsigned block = agenda.unicast.back();
    agenda.unicast.pop_back();
    batch_.submit(switch_get(topology_, node, LinearForwardingBlock::id, block),
                  [this, index, block](const MadResult<Reply>& reply) { take_unicast(index, block, reply); });
  } else if (!agenda.multicast.empty()) {
    using Masks = MulticastForwardingBlock;
    const MulticastTable::Place place = agenda.multicast.back();
    agenda.multicast.pop_back();
    batch_.submit(switch_get(topology_, node, Masks::id, Masks::modifier(place.block, place.position)),
                  [this, index, place](const MadResult<Reply>& reply) { take_multicast(index, place, reply); });
  }
}

void TableReader::take_unicast(size_t index, unsigned number, const MadResult<Reply>& reply) {
  if (reply) {
    UnicastTable& table = tables_.switches[index].unicast;
    const auto block = smp_data<LinearForwardingBlock>(*reply);
    agendas_[index].has_changed |= table.block(number) != block;
    table.set_block(number, block);
  } else {
    note_failure(index, LinearForwardingBlock::attribute_name, reply.error());
  }
  ask_next(index);
}

void TableReader::take_multicast(size_t index, MulticastTable::Place place, const MadResult<Reply>& reply) {
  using Masks = MulticastForwardingBlock;
  if (reply) {
    MulticastTable& table = tables_.switches[index].multicast;
    const auto masks = smp_data<Masks>(*reply);
    agendas_[index].has_changed |= masks != (table.blocks.contains(place) ? table.blocks.at(place) : Masks());
    table.set_block(place, masks);
  } else {
    note_failure(index, Masks::attribute_name, reply.error());
  }
  ask_next(index);
}

// A refusal costs only its block. Silence ends the asking, since each further block would cost a timeout.
void TableReader::note_failure(size_t index, std::string_view attribute, const MadFailure& why) {
  Agenda& agenda = agendas_[index];
  agenda.is_silent |= why.kind == MadFailure::Kind::timeout || why.kind == MadFailure::Kind::local;
  if (!agenda.failure) agenda.failure = caused_by({.attribute = std::string(attribute)}, why);
}

// After the tables, since a switch that ignores this would otherwise count as silent.
void TableReader::ask_about_adaptive_routing() {
  const auto ask = [this](size_t index) {
    SwitchTables& tables = tables_.switches[index];
    if (!may_route_adaptively(graph_.node(tables.node).info)) {
      tables.adaptive_routing = false;
    } else if (!agendas_[index].is_silent) {
      batch_.submit(switch_get(topology_, tables.node, AdaptiveRoutingInfo::id),
                    [&tables](const MadResult<Reply>& reply) { tables.adaptive_routing = adaptive_routing_in(reply); });
    }
  };
  batch_.run(agendas_.size(), ask, [this] { survey(); });
}

void TableReader::survey() {
  suspects_ = suspects_in(survey_.emplace(graph_, tables_));
  if (suspects_.empty()) return finish();
  ++second_readings_;
  pause_.start_after(pause_for_sweep, [this] { read(&TableReader::compare); });
}

void TableReader::compare() {
  if (std::ranges::none_of(agendas_, &Agenda::has_changed)) return look_at_accused_ports();
  if (second_readings_ < most_second_readings) return survey();
  for (size_t index = 0; index < agendas_.size(); ++index) {
    if (!agendas_[index].has_changed) continue;
    tables_.switches[index].unicast = {};
    tables_.switches[index].multicast = {};
    agendas_[index].failure = {.kind = Failure::Kind::unreachable,
                               .reason = "they keep changing; the subnet manager may be sweeping"};
  }
  survey_.emplace(graph_, tables_);
  look_at_accused_ports();
}

// The tables may be newer than the topology, and rightly use a link that has come up since.
void TableReader::look_at_accused_ports() {
  std::set<PortRef> accused;
  for (const routing::RouteFault& fault : survey_->unicast.faults) accused.insert(fault.at);
  for (const routing::TreeFault& fault : survey_->multicast.faults) accused.insert(fault.at);
  for (const PortRef port : accused) {
    const auto& before = graph_.port(port).info;
    if (port.port == 0 || !before || before->get(PortInfo::state) == PortState::active) continue;
    batch_.submit(switch_get(topology_, port.node, PortInfo::id, port.port),
                  [this, port](const MadResult<Reply>& reply) {
                    if (!reply || smp_data<PortInfo>(*reply).get(PortInfo::state) != PortState::active) return;
                    tables_.failures.push_back({.kind = Failure::Kind::link_changed,
                                                .node = port.node,
                                                .port = port.port,
                                                .reason = "its link came up while they were read",
                                                .step = Failure::Step::tables});
                  });
  }
  batch_.run(0, nullptr, [this] { read_lanes(); });
}

void TableReader::read_lanes() {
  if (survey_->cycles.loops.empty()) return finish();
  lane_reader_ = start_reading_lanes(batch_.engine(), topology_, *survey_, sa_, [this](Lanes lanes) {
    tables_.lanes = std::move(lanes);
    finish();
  });
}

void TableReader::finish() {
  for (size_t index = 0; index < agendas_.size(); ++index) {
    std::optional<Failure>& failure = agendas_[index].failure;
    if (!failure) continue;
    failure->step = Failure::Step::tables;
    failure->node = tables_.switches[index].node;
    if (topology_.has_routes()) failure->route = graph_.node(tables_.switches[index].node).route;
    tables_.failures.push_back(*std::move(failure));
  }
  std::ranges::sort(tables_.failures, {}, &Failure::at);
  std::exchange(done_, nullptr)(std::move(tables_));
}

}  // namespace

std::unique_ptr<Task> start_reading_tables(Engine& engine, const Topology& topology, TableParts parts,
                                           std::function<void(Tables)> done, const SaSettings& sa) {
  return std::make_unique<TableReader>(engine, topology, parts, std::move(done), sa);
}

}  // namespace ibx
