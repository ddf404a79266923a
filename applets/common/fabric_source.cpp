#include "applets/common/fabric_source.h"

#include <algorithm>

#include "applets/common/progress.h"
#include "base/input.h"
#include "base/text.h"
#include "formats/fabric_file.h"
#include "report/failures.h"

namespace ibx::applets {
namespace {

constexpr std::string_view sa_view_notice =
    "this is the subnet manager's view, from the SA's tables; it is stale while nodes hang";

}  // namespace

void FabricSource::declare(CommandLine& line, Offers offers) {
  if (offers.from) {
    line.file_name("--from", "Report on a snapshot, or on another tool's file (- is stdin), and send nothing", from_);
  }
  line.option("--source", "smp|sa", "Walk the fabric, or take the subnet manager's view (the default without QP0)",
              [this](std::string_view name) -> Result<> {
                if (name != "smp" && name != "sa") return usage_error("'{}' is neither smp nor sa", name);
                discovery_.source = name == "sa" ? Source::subnet_administrator : Source::smps;
                return {};
              });
  if (offers.json) line.flag("--json", "Print JSON", json_);
  name_map_.declare(line);
  ports_.declare(line);
}

void FabricSource::declare_vs_keys(CommandLine& line) {
  line.option("--vs-key", "KEY", "The VS_Key of NVIDIA's vendor class; anything but a number asks for it",
              [this](std::string_view typed) -> Result<> {
                vs_keys_.common = IBX_TRY(read_key(typed, "VS_Key"));
                return {};
              });
  line.option("--vs-key-file", "FILE", "Take each port's VS_Key from OpenSM's guid2vskey",
              [this](std::string_view path) -> Result<> {
                return vs_keys_.add_lines(IBX_TRY(read_file(std::string(path), VsKeys::max_file_size)), path);
              });
}

Result<> FabricSource::require_live(std::string_view what) const {
  if (is_live()) return {};
  return usage_error("{} needs a live fabric, so it does not go with --from", what);
}

Result<> FabricSource::use_file(std::string_view way, std::string path) {
  if (!is_live()) return usage_error("give either --from or {}, not both", way);
  if (path.empty()) return usage_error("the file name is empty");
  from_ = std::move(path);
  may_name_port_ = true;
  return {};
}

Result<> FabricSource::require_nodes(const Context& context, std::span<const Snapshot> snapshots) {
  for (const Connection& connection : connections_) {
    if (const auto& lost = connection.engine->port_lost()) return Failed(*lost);
  }
  if (std::ranges::any_of(snapshots, [](const Snapshot& each) { return each.graph().size() != 0; })) return {};
  report_failures(context, snapshots);
  const bool walked = snapshots.front().topology.source != Source::subnet_administrator;
  return fail("found nothing, because {}", walked ? "the local node did not answer" : "the SA gave no topology");
}

Result<std::vector<Snapshot>> FabricSource::take(const Context& context, const Parts& parts) {
  if (!is_live()) return read(context, parts);
  return update_and_take(context, IBX_TRY(watches(context, watch_options(parts))));
}

Result<std::vector<Snapshot>> FabricSource::locate(const Context& context, const Question& question,
                                                   const Parts& parts) {
  if (!is_live()) return read(context, parts);
  const NodeNameMap& known_names = names(context);
  const std::span<Connection> opened = IBX_TRY(connections(context));
  const WatchOptions options = watch_options({});
  const Progress progress(context, [this] { return progress_text(); });
  std::vector<std::unique_ptr<Watch>> running;
  for (const Connection& connection : opened) {
    Watch& watch = *running.emplace_back(std::make_unique<Watch>(*connection.engine, connection.via, options));
    if (auto part = find_part(*connection.engine, question, known_names, options.discovery)) {
      watch.start_from({.via = connection.via, .topology = *std::move(part)});
    }
  }
  return update_and_take(context, running);
}

Result<std::optional<ConfirmedView>> FabricSource::locate_in_view(const Context& context, const Question& question) {
  if (!is_live() || IBX_TRY(connections(context)).size() != 1) return std::nullopt;
  const NodeNameMap& known_names = names(context);
  const Progress progress(context, [this] { return progress_text(); });
  const Connection& connection = connections_.front();
  auto view = find_in_managers_view(*connection.engine, question, known_names, watch_options({}).discovery);
  if (view) view->snapshot.via = connection.via;
  return view;
}

Result<> FabricSource::add(const Context& context, std::span<Snapshot> fabrics, const Parts& parts) {
  if (!is_live()) return {};
  std::vector<Snapshot> taken(std::make_move_iterator(fabrics.begin()), std::make_move_iterator(fabrics.end()));
  taken = update_and_take(context, IBX_TRY(watches_from(context, std::move(taken), watch_options(parts))));
  std::ranges::move(taken, fabrics.begin());
  return {};
}

std::string FabricSource::progress_text() const {
  uint64_t sent = 0;
  for (const Connection& connection : connections_) sent += connection.engine->tally().sent;
  return fmt::format("Reading the fabric: {} sent", count_of(sent, "request"));
}

std::vector<Snapshot> FabricSource::update_and_take(const Context& context,
                                                    std::span<const std::unique_ptr<Watch>> running) const {
  const Progress progress(context, [this] { return progress_text(); });
  update_all(context.loop, running);
  std::vector<Snapshot> snapshots;
  for (const auto& watch : running) snapshots.push_back(watch->take());
  return snapshots;
}

Result<std::vector<Snapshot>> FabricSource::read(const Context& context, const Parts& parts) const {
  if (ports_.port_typed() && !may_name_port_) return usage_error("give either --from or a port, not both");
  if (discovery_.source) return usage_error("give either --from or --source, not both");
  const Progress progress(context, "Reading the file");
  FabricFile file = IBX_TRY(read_fabric_file(from_, parts));
  for (const std::string& warning : file.warnings) context.report(warning);
  for (Snapshot& snapshot : file.fabrics) {
    snapshot.keep_only(parts);
    if (snapshot.topology.source == Source::subnet_administrator) context.report(sa_view_notice);
    if (snapshot.time) context.report(fmt::format("{} as it was at {}", snapshot.via, to_string(*snapshot.time)));
  }
  return std::move(file.fabrics);
}

Result<std::span<Connection>> FabricSource::connections(const Context& context) {
  if (!connections_.empty()) return connections_;
  connections_ = IBX_TRY(ports_.open(context));
  if (discovery_.source == Source::subnet_administrator) context.report(sa_view_notice);
  for (const Connection& connection : connections_) {
    if (discovery_.source || connection.engine->port().smi) continue;
    context.report(fmt::format("{} has no QP0, so {}", connection.via, sa_view_notice));
  }
  return connections_;
}

WatchOptions FabricSource::watch_options(const Parts& parts) const {
  WatchOptions options{parts, discovery_};
  options.vs_keys = vs_keys_;
  options.discovery.ask_for_fdr10 &= ports_.config().ask_for_fdr10;
  options.discovery.sa.sm_key = ports_.config().sa_key;
  return options;
}

Result<std::vector<std::unique_ptr<Watch>>> FabricSource::watches(const Context& context, const WatchOptions& options) {
  std::vector<std::unique_ptr<Watch>> all;
  for (const Connection& connection : IBX_TRY(connections(context))) {
    all.push_back(std::make_unique<Watch>(*connection.engine, connection.via, options));
  }
  return all;
}

Result<std::vector<std::unique_ptr<Watch>>> FabricSource::watches_from(const Context& context,
                                                                       std::vector<Snapshot> fabrics,
                                                                       const WatchOptions& options) {
  IBX_TRY(connections(context));
  std::vector<std::unique_ptr<Watch>> all;
  for (Snapshot& fabric : fabrics) {
    all.push_back(std::make_unique<Watch>(engine_of(fabric), fabric.via, options));
    all.back()->start_from(std::move(fabric));
  }
  return all;
}

Engine& FabricSource::engine_of(const Snapshot& fabric) const {
  return *std::ranges::find(connections_, fabric.via, &Connection::via)->engine;
}

std::vector<std::string> FabricSource::options_for_advice(const Snapshot& snapshot) const {
  const bool needs_via = is_live() ? !ports_.named_ports().empty() : snapshot.via != name_of_input(from_);
  return ports_.options_for_advice(needs_via ? snapshot.via : "");
}

void FabricSource::report_failures(const Context& context, std::span<const Snapshot> snapshots) {
  for (const Snapshot& snapshot : snapshots) {
    for (const std::string& message : describe_failures(snapshot, names(context))) {
      context.report(snapshots.size() > 1 ? snapshot.via + ": " + message : message);
    }
  }
}

void FabricSource::print(const Context& context, std::span<const Snapshot> snapshots,
                         const std::function<void(size_t)>& as_text,
                         const std::function<void(JsonWriter&, size_t)>& as_json) const {
  std::optional<FabricsDocument> document;
  if (json_) document.emplace(context.out);
  for (size_t index = 0; index < snapshots.size(); ++index) {
    if (document) {
      JsonWriter& json = document->fabric(snapshots[index].via);
      json.member("source", to_string(snapshots[index].topology.source));
      as_json(json, index);
      continue;
    }
    if (index != 0) context.out.write("\n");
    as_text(index);
  }
}

}  // namespace ibx::applets
