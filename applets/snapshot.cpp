#include <algorithm>

#include "applets/common/hardware_options.h"
#include "applets/common/output_files.h"
#include "base/text.h"
#include "formats/snapshot/snapshot_file.h"
#include "model/cables.h"
#include "report/link_end.h"

namespace ibx::applets::snapshot {
namespace {

// They are no failures of a snapshot, since `check` has its own words for them.
std::vector<std::string> describe_unread_managers(const Snapshot& fabric, const NodeNameMap& names) {
  std::vector<std::string> messages;
  if (!fabric.managers) return messages;
  for (const Manager& manager : fabric.managers->all) {
    if (manager.info) continue;
    const std::string who = manager.port ? to_string(LinkEnd::at(fabric.graph(), *manager.port, names))
                                         : fmt::format("LID {}", raw(fabric.managers->sm_lid));
    messages.push_back(fmt::format("cannot read SMInfo of {}: {}", who, manager.why_unknown));
  }
  return messages;
}

std::string hardware_summary_of(std::span<const Snapshot> fabrics) {
  std::optional<size_t> ports;
  for (const Snapshot& fabric : fabrics) {
    if (fabric.hardware) ports = ports.value_or(0) + fabric.hardware->ports.size();
  }
  return ports ? ", error rates and modules of " + count_of(*ports, "port") : "";
}

std::string forwarding_summary_of(std::span<const Snapshot> fabrics) {
  std::optional<size_t> switches;
  const auto is_read = [](const SwitchTables& one) { return one.unicast.top().has_value(); };
  for (const Snapshot& fabric : fabrics) {
    if (!fabric.tables) continue;
    switches = switches.value_or(0) + static_cast<size_t>(std::ranges::count_if(fabric.tables->switches, is_read));
  }
  return switches ? ", forwarding tables of " + count_of(*switches, "switch", "switches") : "";
}

std::string summary_of(std::span<const Snapshot> fabrics) {
  size_t nodes = 0, cables = 0, readings = 0, managers = 0, tables = 0;
  for (const Snapshot& fabric : fabrics) {
    nodes += fabric.graph().size();
    cables += Cables(fabric.graph()).external_count();
    if (fabric.counters) readings += fabric.counters->ports.size();
    if (fabric.managers) managers += fabric.managers->all.size();
    if (fabric.partitions) tables += fabric.partitions->tables.size();
  }
  return fmt::format("{}, {}, {}, counters of {}, {}, {}", count_of(fabrics.size(), "fabric"), count_of(nodes, "node"),
                     count_of(cables, "cable"), count_of(readings, "port"), count_of(managers, "subnet manager"),
                     count_of(tables, "P_Key table"));
}

class SnapshotCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.flag("--no-tables", "Leave out the forwarding tables, which take longest to read", no_tables_);
    line.flag("--cables", "Also save error rates, modules, firmware and sensors, with NVIDIA's vendor class", cables_);
    line.flag("--credit-loops", "If routes form a cycle, also save each path's SL, at one SA query for each host",
              credit_loops_);
    output_.declare(line);
    source_.declare_vs_keys(line);
    source_.declare(line, {.json = false});
    line.operands("FILE", "Where to save it; - is standard output", files_, 1, 1);
    line.example("tonight.ibx", "Save the fabric on the first active port");
    line.example("--via all tonight.ibx", "Save every fabric that this host is on");
    line.example("--from ibdiagnet2.db_csv old.ibx", "Convert another tool's file");
    line.notes("Read it with --from in check, routes, trace, discover and others, or as a --baseline.");
    line.notes("Exit status: 0 saved, 1 not saved, 2 usage, 3 saved but something could not be read.");
  }

  Result<Ending> run(Context& context) override {
    const std::string& path = files_.front();
    if (path.empty()) return usage_error("the name of the file is empty");
    if (credit_loops_ && no_tables_) return usage_error("--credit-loops needs the tables that --no-tables leaves out");
    if (path == "-" && context.out.is_terminal()) return usage_error("a snapshot is not text; name a file");
    const std::vector<Snapshot> fabrics = IBX_TRY(take(context));
    const size_t failures = report_failures(context, fabrics);
    IBX_TRY(save(context, fabrics, path));
    context.report(fmt::format("saved {}: {}{}", path == "-" ? "to standard output" : path,
                               summary_of(fabrics) + forwarding_summary_of(fabrics) + hardware_summary_of(fabrics),
                               failures == 0 ? "" : "; incomplete, with " + count_of(failures, "failure")));
    return failures == 0 ? RunOutcome::healthy : RunOutcome::incomplete;
  }

 private:
  Result<std::vector<Snapshot>> take(const Context& context) {
    Parts parts = Parts::all();
    parts.tables.lanes = credit_loops_ || !source_.is_live();
    if (no_tables_) parts.tables = {};
    if (cables_ || !source_.is_live()) parts.hardware = HardwareParts::all();
    std::vector<Snapshot> fabrics = IBX_TRY(source_.take(context, parts));
    if (source_.is_live()) {
      // What was read before a port went is an arbitrary part, which must not pass for the fabric.
      for (const Connection& connection : IBX_TRY(source_.connections(context))) {
        if (const auto& lost = connection.engine->port_lost()) return Failed(*lost);
      }
    }
    return fabrics;
  }

  size_t report_failures(const Context& context, std::span<const Snapshot> fabrics) {
    report_unsupported(source_, context, fabrics);
    source_.report_failures(context, fabrics);
    size_t count = 0;
    for (const Snapshot& fabric : fabrics) {
      const auto messages = describe_unread_managers(fabric, source_.names(context));
      for (const std::string& message : messages) {
        context.report(fabrics.size() > 1 ? fabric.via + ": " + message : message);
      }
      count += fabric.failures().size() + messages.size();
    }
    return count;
  }

  Result<> save(const Context& context, std::span<const Snapshot> fabrics, const std::string& path) const {
    if (std::ranges::all_of(fabrics, [](const Snapshot& each) { return each.graph().size() == 0; })) {
      return fail("nothing is saved, because no node was found");
    }
    const std::string bytes = IBX_TRY(encode_snapshots(fabrics));
    if (path == "-") {
      context.out.write(bytes);
      return context.out.flush();
    }
    return output_.save(context, path, FileKind::snapshot, bytes, fabrics);
  }

  std::vector<std::string> files_;
  bool no_tables_ = false;
  bool cables_ = false;
  bool credit_loops_ = false;
  FabricSource source_;
  OutputFiles output_{source_};
};

}  // namespace

extern const Applet applet{"snapshot",
                           "",
                           "Save all that can be read of a fabric, for reports with --from",
                           reading_statuses,
                           make_command<SnapshotCommand>,
                           Links::none,
                           HelpGroup::inventory};

}  // namespace ibx::applets::snapshot
