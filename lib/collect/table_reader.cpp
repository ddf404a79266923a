#include "collect/table_reader.h"

#include "collect/mad_failure.h"
#include "collect/table_requests.h"
#include "mad/batch.h"

namespace ibx {
namespace {

// A few requests for each switch keep it busy, and many switches share the window.
constexpr unsigned requests_per_switch = 4;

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
  };

  [[nodiscard]] std::string_view obstacle(const LocalPort& local) const;
  void list_switches();
  void begin(size_t index);
  void plan(size_t index, const SwitchInfo& info);
  void ask_next(size_t index);
  void note_failure(size_t index, std::string_view attribute, const MadFailure& why);
  void finish();

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  TableParts parts_;
  SaSettings sa_;
  std::function<void(Tables)> done_;
  Tables tables_;
  std::vector<Agenda> agendas_;  // beside tables_.switches
  Batch batch_;
};

TableReader::TableReader(Engine& engine, const Topology& topology, TableParts parts, std::function<void(Tables)> done,
                         const SaSettings& sa)
    : topology_(topology), parts_(parts), sa_(sa), done_(std::move(done)), batch_(engine) {
  if (const std::string_view why = obstacle(engine.port()); why.empty()) {
    list_switches();
  } else {
    tables_.failures.push_back(
        {.kind = Failure::Kind::not_run,
         .reason = fmt::format("forwarding tables cannot be read, because {} {}", to_string(engine.port().name), why),
         .step = Failure::Step::tables});
  }
  batch_.run(
      agendas_.size(), [this](size_t index) { begin(index); }, [this] { finish(); });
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
  if (agendas_[index].is_silent) return;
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
    tables.unicast.set_top(info.get(SwitchInfo::linear_top));
    for (unsigned block = tables.unicast.block_count(); block-- > 0;) agenda.unicast.push_back(block);
  }
  if (!parts_.multicast) return;
  const unsigned mlids = tables.multicast.mlid_count.emplace(mlids_in_use(info));
  for (uint16_t block = 0; block * Masks::entries < mlids; ++block) {
    for (uint8_t position = 0; position <= graph_.node(tables.node).port_count() / Masks::ports_per_mask; ++position) {
      agenda.multicast.push_back({block, position});
      tables.multicast.unread.insert({block, position});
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
                  [this, index, block](const MadResult<Reply>& reply) {
                    if (reply)
                      tables_.switches[index].unicast.set_block(block, smp_data<LinearForwardingBlock>(*reply));
                    if (!reply) note_failure(index, LinearForwardingBlock::attribute_name, reply.error());
                    ask_next(index);
                  });
  } else if (!agenda.multicast.empty()) {
    using Masks = MulticastForwardingBlock;
    const MulticastTable::Place place = agenda.multicast.back();
    agenda.multicast.pop_back();
    batch_.submit(switch_get(topology_, node, Masks::id, Masks::modifier(place.block, place.position)),
                  [this, index, place](const MadResult<Reply>& reply) {
                    if (reply) tables_.switches[index].multicast.set_block(place, smp_data<Masks>(*reply));
                    if (!reply) note_failure(index, Masks::attribute_name, reply.error());
                    ask_next(index);
                  });
  }
}

// A refusal costs only its block. Silence ends the asking, since each further block would cost a timeout.
void TableReader::note_failure(size_t index, std::string_view attribute, const MadFailure& why) {
  Agenda& agenda = agendas_[index];
  agenda.is_silent |= why.kind == MadFailure::Kind::timeout || why.kind == MadFailure::Kind::local;
  if (!agenda.failure) agenda.failure = caused_by({.attribute = std::string(attribute)}, why);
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
  std::exchange(done_, nullptr)(std::move(tables_));
}

}  // namespace

std::unique_ptr<Task> start_reading_tables(Engine& engine, const Topology& topology, TableParts parts,
                                           std::function<void(Tables)> done, const SaSettings& sa) {
  return std::make_unique<TableReader>(engine, topology, parts, std::move(done), sa);
}

}  // namespace ibx
