#include "collect/lane_reader.h"

#include "collect/port_access.h"
#include "mad/batch.h"
#include "wire/sa_path.h"

namespace ibx {
namespace {

// 4,096 hosts, whose PathRecords take a gigabyte. More would keep the SA from its work for minutes.
constexpr uint64_t most_paths_asked_for = uint64_t{1} << 24;

class LaneReader final : public Task {
 public:
  LaneReader(Engine& engine, const Topology& topology, const routing::RouteSurvey& survey, const SaSettings& sa,
             std::function<void(Lanes)> done);

 private:
  void ask_for_groups();
  void ask_for_next_source();
  void take_paths(const routing::Terminal& source, std::span<const PathRecord> paths);
  void ask_for_mappings();
  void note(std::string why) {
    if (lanes_.why_incomplete.empty()) lanes_.why_incomplete = std::move(why);
  }

  PortAccess access_;
  std::vector<routing::Terminal> sources_;  // those still to ask about
  unsigned lid_limit_ = 0;                  // above every host's
  std::vector<Turn> turns_;
  Lanes lanes_;
  std::function<void(Lanes)> done_;
  SaClient sa_;
  Batch batch_;
};

LaneReader::LaneReader(Engine& engine, const Topology& topology, const routing::RouteSurvey& survey,
                       const SaSettings& sa, std::function<void(Lanes)> done)
    : access_(topology, engine.port()), done_(std::move(done)), sa_(engine, sa), batch_(engine) {
  const routing::Mesh& mesh = survey.mesh;
  for (const std::span<const routing::Terminal> planes : mesh.end_ports()) {
    const routing::Terminal& terminal = planes.front();
    if (!terminal.is_host) continue;
    sources_.push_back(terminal);
    lid_limit_ = raw(terminal.lid) + terminal.lid_count;
  }
  uint64_t lids = 0;
  for (const routing::Terminal& source : sources_) lids += source.lid_count;
  if (sources_.size() * lids > most_paths_asked_for) {
    note(fmt::format("the SA is not asked for more than {} paths", most_paths_asked_for));
    sources_.clear();
  }
  for (routing::ChannelIndex out = 0; out < mesh.channels.size(); ++out) {
    if (!survey.cycles.is_on_cycle[out]) continue;
    const PortRef exit = mesh.port_of(out);
    for (const routing::Channel& in : mesh.channels_of(mesh.channels[out].from)) {
      const bool is_live =
          in.leads == routing::Channel::Leads::to_switch || in.leads == routing::Channel::Leads::to_end_port;
      if (is_live && in.port != exit.port) turns_.push_back({exit.node, in.port, exit.port});
    }
  }
  ask_for_groups();
}

void LaneReader::ask_for_groups() {
  sa_.get_table(SaQuery<McMemberRecord>(), [this](const SaResult<std::vector<McMemberRecord>>& groups) {
    if (groups) {
      for (const McMemberRecord& group : *groups) {
        lanes_.group_sls[group.get(McMemberRecord::mlid)] |= 1U << group.get(McMemberRecord::sl);
      }
    } else {
      note(groups.error().message);
      if (groups.error().sa_absent()) sources_.clear();
    }
    ask_for_next_source();
  });
}

// One at a time: each answer has a record for every port of the fabric.
void LaneReader::ask_for_next_source() {
  if (sources_.empty()) return ask_for_mappings();
  const routing::Terminal source = sources_.back();
  sources_.pop_back();
  const auto query = SaQuery<PathRecord>().where(PathRecord::slid, source.lid);
  sa_.get_table(query, [this, source](const SaResult<std::vector<PathRecord>>& paths) {
    if (paths) {
      take_paths(source, *paths);
    } else {
      note(paths.error().message);
      if (paths.error().kind != SaFailure::Kind::status) sources_.clear();
    }
    ask_for_next_source();
  });
}

void LaneReader::take_paths(const routing::Terminal& source, std::span<const PathRecord> paths) {
  std::vector<SlSet>& sls = lanes_.path_sls[source.port];
  sls.resize(lid_limit_);
  for (const PathRecord& path : paths) {
    const unsigned lid = raw(path.get(PathRecord::dlid));
    if (lid < sls.size()) sls[lid] |= 1U << path.get(PathRecord::sl);
  }
}

void LaneReader::ask_for_mappings() {
  const auto ask = [this](size_t index) {
    const Turn turn = turns_[index];
    const auto request = access_.get({turn.node, 0}, SlToVlTable::id, SlToVlTable::modifier(turn.in, turn.out));
    if (!request) return note("a switch's SL-to-VL table: " + request.error().reason);
    batch_.submit(*request, [this, turn](const MadResult<Reply>& reply) {
      if (!reply) return note("a switch's SL-to-VL table: " + describe(reply.error()));
      lanes_.sl_to_vl[turn] = smp_data<SlToVlTable>(*reply);
    });
  };
  batch_.run(lanes_.path_sls.empty() ? 0 : turns_.size(), ask,
             [this] { std::exchange(done_, nullptr)(std::move(lanes_)); });
}

}  // namespace

std::unique_ptr<Task> start_reading_lanes(Engine& engine, const Topology& topology, const routing::RouteSurvey& survey,
                                          const SaSettings& sa, std::function<void(Lanes)> done) {
  return std::make_unique<LaneReader>(engine, topology, survey, sa, std::move(done));
}

}  // namespace ibx
