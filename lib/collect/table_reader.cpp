#include "collect/table_reader.h"

#include <algorithm>

#include "collect/lane_reader.h"
#include "collect/mad_failure.h"
#include "collect/port_access.h"
#include "mad/batch.h"

namespace ibx {
namespace {

// A few requests for each switch keep it busy, and many switches share the window.
constexpr unsigned requests_per_switch = 4;
// The subnet manager may be sweeping. Suspect blocks are read again after a pause, until they stay as they are.
constexpr Duration pause_for_sweep = std::chrono::milliseconds(250);
constexpr unsigned most_second_readings = 8;

// Only these are asked for AdaptiveRoutingInfo, which is one vendor's.
bool has_adaptive_routing_info(const NodeInfo& info) {
  return info.get(NodeInfo::vendor_id) == AdaptiveRoutingInfo::vendor_id &&
         info.get(NodeInfo::device_id) >= AdaptiveRoutingInfo::first_device_id;
}

class TableReader final : public Task {
 public:
  TableReader(Engine& engine, const Topology& topology, TableParts parts, std::function<void(Tables)> done,
              const SaSettings& sa, std::optional<TableBlocks> only = {}, Tables known = {});

 private:
  // What is left to ask of one switch.
  struct Backlog {
    std::vector<uint16_t> unicast;  // from the back
    std::vector<MulticastTable::Place> multicast;
    std::optional<Failure> failure;  // the first
    bool is_known = false;           // an earlier reading has asked all but its blocks
    bool is_silent = false;
    bool has_changed = false;  // in this reading
  };

  void list_switches();
  void ask(size_t index, uint16_t attribute, uint32_t modifier, Completion on_reply);
  void begin(size_t index);
  void plan_chosen_blocks(size_t index);
  void plan(size_t index, const SwitchInfo& info);
  void ask_next(size_t index);
  void take_unicast(size_t index, unsigned number, const MadResult<Reply>& reply);
  void take_multicast(size_t index, MulticastTable::Place place, const MadResult<Reply>& reply);
  void note_failure(size_t index, std::string_view attribute, const MadFailure& why);
  void read(void (TableReader::*then)());
  void ask_about_adaptive_routing();
  void survey();
  void suspect_every_block();
  void compare();
  void take_change();
  void recheck_fault_ports();
  void read_lanes();
  void take_lanes(Lanes lanes);
  void confirm_loops();
  void finish();

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  PortAccess access_;
  TableParts parts_;
  std::optional<TableBlocks> only_;
  SaSettings sa_;
  std::function<void(Tables)> done_;
  Tables tables_;
  std::vector<Backlog> backlogs_;  // beside tables_.switches
  unsigned second_readings_ = 0;
  std::optional<routing::RouteSurvey> survey_;
  std::map<NodeIndex, routing::SuspectBlocks> suspects_;
  std::unique_ptr<Task> lane_reader_;
  Timer pause_;
  Batch batch_;
};

TableReader::TableReader(Engine& engine, const Topology& topology, TableParts parts, std::function<void(Tables)> done,
                         const SaSettings& sa, std::optional<TableBlocks> only, Tables known)
    : topology_(topology),
      access_(topology, engine.port()),
      parts_(parts),
      only_(std::move(only)),
      sa_(sa),
      done_(std::move(done)),
      tables_(std::move(known)),
      pause_(engine.loop()),
      batch_(engine) {
  if (auto obstacle = access_.obstacle(Failure::Step::tables, "forwarding tables")) {
    tables_ = {.failures = {*std::move(obstacle)}};
  } else {
    list_switches();
  }
  read(parts_.evidence && !backlogs_.empty() ? &TableReader::ask_about_adaptive_routing : &TableReader::finish);
}

void TableReader::read(void (TableReader::*then)()) {
  batch_.run(
      backlogs_.size(), [this](size_t index) { begin(index); }, [this, then] { (this->*then)(); });
}

void TableReader::list_switches() {
  const Tables known = std::exchange(tables_, {});
  for (NodeIndex node = 0; node < graph_.size(); ++node) {
    const SwitchTables* earlier = known.find(node);
    const bool is_chosen = !only_ || only_->lower_bound({node, 0}) != only_->lower_bound({node + 1, 0});
    if (!graph_.node(node).is_switch() || (!is_chosen && earlier == nullptr)) continue;
    tables_.switches.push_back(earlier != nullptr ? *earlier : SwitchTables{node});
    Backlog& backlog = backlogs_.emplace_back(Backlog{.is_known = earlier != nullptr});
    const auto failed = std::ranges::find(known.failures, std::optional(node), &Failure::node);
    if (failed != known.failures.end()) backlog.failure = *failed;
  }
}

void TableReader::ask(size_t index, uint16_t attribute, uint32_t modifier, Completion on_reply) {
  const auto request = access_.get({tables_.switches[index].node, 0}, attribute, modifier);
  if (request) {
    batch_.submit(*request, std::move(on_reply));
  } else {
    backlogs_[index].failure = request.error();
    backlogs_[index].is_silent = true;
  }
}

// SwitchInfo is read again for the size of the tables, since discovery's copy may be old or missing.
void TableReader::begin(size_t index) {
  Backlog& backlog = backlogs_[index];
  backlog.has_changed = false;
  if (backlog.is_silent || (second_readings_ != 0 && !suspects_.contains(tables_.switches[index].node))) return;
  const auto ask_for_blocks = [this, index] {
    if (only_) plan_chosen_blocks(index);
    for (unsigned started = 0; started < requests_per_switch; ++started) ask_next(index);
  };
  if (backlog.is_known) return ask_for_blocks();
  ask(index, SwitchInfo::id, 0, [this, index, ask_for_blocks](const MadResult<Reply>& reply) {
    if (!reply) return note_failure(index, SwitchInfo::attribute_name, reply.error());
    plan(index, smp_data<SwitchInfo>(*reply));
    ask_for_blocks();
  });
}

void TableReader::plan_chosen_blocks(size_t index) {
  const SwitchTables& tables = tables_.switches[index];
  std::vector<uint16_t>& blocks = backlogs_[index].unicast;
  blocks.clear();
  const auto end = only_->lower_bound({tables.node, tables.unicast.block_count()});
  for (auto block = only_->lower_bound({tables.node, 0}); block != end; ++block) blocks.push_back(block->second);
}

void TableReader::plan(size_t index, const SwitchInfo& info) {
  using Masks = MulticastForwardingBlock;
  SwitchTables& tables = tables_.switches[index];
  Backlog& backlog = backlogs_[index];
  if (parts_.unicast && info.get(SwitchInfo::linear_capacity) == 0) {
    backlog.failure = {.kind = Failure::Kind::refused, .reason = "it has no linear forwarding table"};
  } else if (parts_.unicast) {
    const std::optional<Lid> old_top = tables.unicast.top();
    tables.unicast.set_top(info.get(SwitchInfo::linear_top));
    const bool is_new = tables.unicast.top() != old_top;
    backlog.has_changed |= is_new;
    for (unsigned block = tables.unicast.block_count(); block-- > 0;) {
      if (is_new || suspects_[tables.node].unicast.contains(block)) backlog.unicast.push_back(block);
    }
  }
  if (!parts_.multicast) return;
  const uint16_t mlids =
      std::max(mlids_in_use(info), std::min(parts_.least_mlids, info.get(SwitchInfo::multicast_capacity)));
  const bool is_new = tables.multicast.mlid_count != mlids;
  if (is_new) tables.multicast = {mlids};
  backlog.has_changed |= is_new;
  for (uint16_t block = 0; block * Masks::entries < mlids; ++block) {
    if (!is_new && !suspects_[tables.node].multicast.contains(block)) continue;
    for (uint8_t position = 0; position <= graph_.node(tables.node).port_count() / Masks::ports_per_mask; ++position) {
      backlog.multicast.push_back({block, position});
      if (is_new) tables.multicast.unread.insert({block, position});
    }
  }
}

void TableReader::ask_next(size_t index) {
  Backlog& backlog = backlogs_[index];
  if (backlog.is_silent) return;
  if (!backlog.unicast.empty()) {
    const unsigned block = backlog.unicast.back();
    backlog.unicast.pop_back();
    ask(index, LinearForwardingBlock::id, block,
        [this, index, block](const MadResult<Reply>& reply) { take_unicast(index, block, reply); });
  } else if (!backlog.multicast.empty()) {
    using Masks = MulticastForwardingBlock;
    const MulticastTable::Place place = backlog.multicast.back();
    backlog.multicast.pop_back();
    ask(index, Masks::id, Masks::modifier(place.block, place.position),
        [this, index, place](const MadResult<Reply>& reply) { take_multicast(index, place, reply); });
  }
}

void TableReader::take_unicast(size_t index, unsigned number, const MadResult<Reply>& reply) {
  if (reply) {
    UnicastTable& table = tables_.switches[index].unicast;
    const auto block = smp_data<LinearForwardingBlock>(*reply);
    backlogs_[index].has_changed |= table.block(number) != block;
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
    backlogs_[index].has_changed |= masks != (table.blocks.contains(place) ? table.blocks.at(place) : Masks());
    table.set_block(place, masks);
  } else {
    note_failure(index, Masks::attribute_name, reply.error());
  }
  ask_next(index);
}

// A refusal costs only its block. Silence ends the asking, since each further block would cost a timeout.
void TableReader::note_failure(size_t index, std::string_view attribute, const MadFailure& why) {
  Backlog& backlog = backlogs_[index];
  backlog.is_silent |= why.kind == MadFailure::Kind::timeout || why.kind == MadFailure::Kind::local;
  if (!backlog.failure) backlog.failure = caused_by({.attribute = std::string(attribute)}, why);
}

// After the tables, since a switch that ignores this would otherwise count as silent.
void TableReader::ask_about_adaptive_routing() {
  const auto ask_switch = [this](size_t index) {
    SwitchTables& tables = tables_.switches[index];
    if (!has_adaptive_routing_info(graph_.node(tables.node).info)) {
      tables.adaptive_routing = false;
    } else if (!backlogs_[index].is_silent && !backlogs_[index].is_known) {
      ask(index, AdaptiveRoutingInfo::id, 0, [&tables](const MadResult<Reply>& reply) {
        if (reply) tables.adaptive_routing = smp_data<AdaptiveRoutingInfo>(*reply).get(AdaptiveRoutingInfo::enabled);
        if (!reply && reply.error().unsupported()) tables.adaptive_routing = false;
      });
    }
  };
  batch_.run(backlogs_.size(), ask_switch, [this] { survey(); });
}

void TableReader::survey() {
  if (only_) return finish();
  suspects_ = suspects_in(survey_.emplace(graph_, tables_));
  if (suspects_.empty()) return finish();
  // The tables changed between readings, so the SM is sweeping. A cycle may then mix new routes with old ones from
  // switches that were read only once, so all are read again.
  if (second_readings_ != 0 && !survey_->cycles.loops.empty()) suspect_every_block();
  ++second_readings_;
  pause_.start_after(pause_for_sweep, [this] { read(&TableReader::compare); });
}

void TableReader::suspect_every_block() {
  for (const SwitchTables& tables : tables_.switches) {
    routing::SuspectBlocks& blocks = suspects_[tables.node];
    for (unsigned block = 0; block < tables.unicast.block_count(); ++block) blocks.unicast.insert(block);
    for (const auto& [place, masks] : tables.multicast.blocks) blocks.multicast.insert(place.block);
  }
}

void TableReader::compare() {
  if (std::ranges::none_of(backlogs_, &Backlog::has_changed)) return recheck_fault_ports();
  take_change();
}

void TableReader::take_change() {
  if (second_readings_ < most_second_readings) return survey();
  for (size_t index = 0; index < backlogs_.size(); ++index) {
    if (!backlogs_[index].has_changed) continue;
    backlogs_[index].is_silent = true;  // so that it is asked no more
    tables_.switches[index].unicast = {};
    tables_.switches[index].multicast = {};
    backlogs_[index].failure = {.kind = Failure::Kind::unreachable,
                                .reason = "they keep changing; the subnet manager may be sweeping"};
  }
  survey_.emplace(graph_, tables_);
  recheck_fault_ports();
}

// The tables may be newer than the topology, and rightly use a link that has come up since.
void TableReader::recheck_fault_ports() {
  std::set<PortRef> fault_ports;
  for (const routing::RouteFault& fault : survey_->unicast.faults) fault_ports.insert(fault.at);
  for (const routing::TreeFault& fault : survey_->multicast.faults) fault_ports.insert(fault.at);
  for (const PortRef port : fault_ports) {
    const auto& before = graph_.port(port).info;
    if (port.port == 0 || !before || before->get(PortInfo::state) == PortState::active) continue;
    const auto request = access_.get(port, PortInfo::id, port.port);
    if (!request) continue;
    batch_.submit(*request, [this, port](const MadResult<Reply>& reply) {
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
  if (!parts_.lanes) {
    tables_.lanes = Lanes{.why_incomplete = "they were not read; 'ibx snapshot --credit-loops' saves them"};
    return finish();
  }
  lane_reader_ = start_reading_lanes(batch_.engine(), topology_, *survey_, sa_,
                                     [this](Lanes lanes) { take_lanes(std::move(lanes)); });
}

// Lanes from after a sweep do not fit tables from before it, so a loop counts only if its tables are still the same.
void TableReader::take_lanes(Lanes lanes) {
  tables_.lanes = std::move(lanes);
  if (find_credit_loops(survey_->mesh, survey_->cycles, *tables_.lanes, survey_->multicast.trees).empty()) {
    return finish();
  }
  pause_.start_after(pause_for_sweep, [this] { read(&TableReader::confirm_loops); });
}

void TableReader::confirm_loops() {
  if (std::ranges::none_of(backlogs_, &Backlog::has_changed)) return finish();
  tables_.lanes.reset();
  tables_.failures.clear();
  take_change();
}

void TableReader::finish() {
  for (size_t index = 0; index < backlogs_.size(); ++index) {
    std::optional<Failure>& failure = backlogs_[index].failure;
    if (!failure) continue;
    failure->step = Failure::Step::tables;
    failure->node = tables_.switches[index].node;
    failure->route = access_.route_to({tables_.switches[index].node, 0});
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

std::unique_ptr<Task> start_adding_table_blocks(Engine& engine, const Topology& topology, TableBlocks blocks,
                                                Tables known, std::function<void(Tables)> done) {
  return std::make_unique<TableReader>(engine, topology, TableParts{.unicast = true, .evidence = true}, std::move(done),
                                       SaSettings(), std::move(blocks), std::move(known));
}

}  // namespace ibx
