#include "applets/common/commands/node_list.h"

#include "formats/stock/topology_writer.h"
#include "report/failures.h"
#include "report/listings/graph_json.h"

namespace ibx::applets {

void NodeList::declare(CommandLine& line) {
  source_.declare(line);
  line.operands("[FILE]", "A saved topology, as for --from", file_, 0, 1);
  line.example("", "List them for the fabric on the first active port");
  line.example("--via sim --json", "List them for the demonstration fabric, as JSON");
}

Result<Ending> NodeList::run(Context& context) {
  if (!file_.empty()) IBX_TRY(source_.use_file("a file", file_.front()));
  const NodeNameMap& names = source_.names(context);
  const std::vector<Snapshot> fabrics = IBX_TRY(source_.take(context, {}));
  IBX_TRY(source_.require_nodes(context, fabrics));
  source_.print(
      context, fabrics,
      [&](size_t i) {
        for (const NodeType type : types_) write_node_headings(context.out, fabrics[i].graph(), names, type);
      },
      [&](JsonWriter& json, size_t i) {
        write_json_nodes(json, fabrics[i].topology, names, types_);
        write_json_failures(json, fabrics[i], names);
      });
  source_.report_failures(context, fabrics);
  return RunOutcome::healthy;
}

}  // namespace ibx::applets
