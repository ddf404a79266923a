#include "applets/discover/options.h"

#include <algorithm>

#include "base/text.h"
#include "model/naming/host_list.h"

namespace ibx::applets::discover {
namespace {

Result<Format> parse_format(std::string_view text) {
  using Named = std::pair<std::string_view, Format>;
  static constexpr Named formats[] = {{"text", Format::text},
                                      {"json", Format::json},
                                      {"dot", Format::dot},
                                      {"slurm", Format::slurm},
                                      {"csv", Format::csv}};
  const auto* found = std::ranges::find(formats, to_lower(text), &Named::first);
  if (found == std::end(formats)) return usage_error("'{}' is not one of text, json, dot, slurm, csv", text);
  return found->second;
}

void declare_reports(CommandLine& line, Options& options) {
  const auto lists = [&options](const std::vector<NodeType>& types) {
    return [&options, types] { options.listed_types = types; };
  };
  line.flag("-p,--ports", "Print a line for each port", options.ports_report);
  line.flag("-l,--list", "Print a line for each node",
            lists({NodeType::adapter, NodeType::switch_node, NodeType::router}));
  line.flag("-H,--Hca_list", "Print a line for each adapter", lists({NodeType::adapter}));
  line.flag("-S,--Switch_list", "Print a line for each switch", lists({NodeType::switch_node}));
  line.flag("-R,--Router_list", "Print a line for each router", lists({NodeType::router}));
  line.flag("-g,--grouping", "Group nodes that share a system image GUID", options.style.grouped);
  line.flag("-f,--full", "Add each port's raw speed, width and VL capacity", options.style.full);
  line.flag("-m,--max_hops", "Add the longest route and the number of MADs to the header", options.show_cost);
  line.flag("-s,--show", "Begin with each step of the walk through the fabric", options.show_walk);
  line.option("--format", "FORMAT",
              "Print text (the default), json, dot (Graphviz), slurm (topology.conf) or csv (a cabling plan)",
              [&options](std::string_view text) -> Result<> {
                options.format = IBX_TRY(parse_format(text));
                return {};
              });
  line.flag("--json", "The same as --format json", [&options] { options.format = Format::json; });
  options.only.declare(line, "With --format dot, draw");
  line.option("--adapter", "NAMES", "With --format slurm, place hosts by this adapter, such as mlx5_2 or mlx5_2,HCA-3",
              [&options](std::string_view list) -> Result<> {
                const auto names = split_host_list(list);
                if (names.empty()) return usage_error("the name is empty");
                options.adapters.insert(options.adapters.end(), names.begin(), names.end());
                return {};
              });
}

void declare_caches(CommandLine& line, Options& options) {
  line.option("--cache", "FILE", "Also save the fabric in FILE, which the stock tools can read", options.save_cache);
  line.option("--load-cache", "FILE", "Take the fabric from a cache, and send nothing", options.load_cache);
  line.option("--diff", "FILE", "Print only what has changed since this cache was saved", options.diff_cache);
  line.option("--diffcheck", "KEYS",
              "What --diff compares: any of sw,ca,router,port,lid,nodedesc (default: the first four)",
              [&options](std::string_view keys) -> Result<> {
                options.diff_checks = IBX_TRY(DiffChecks::parse(keys));
                return {};
              });
}

}  // namespace

void Options::declare(CommandLine& line) {
  declare_reports(line, *this);
  declare_caches(line, *this);
  line.number("-o,-n,--outstanding_smps,--maxsmps", "COUNT", "Most SMPs in flight; 0 for no overall limit", max_smps);
  line.flag("--strict", "Exit with 1, and replace no file, if anything could not be learned", strict);
  line.operands("[FILE]", "Write to FILE in place of standard output", output_file, 0, 1);
  line.example("", "Print the topology of the fabric on the first active port");
  line.example("--via sim -p", "List the ports of the embedded demonstration fabric");
  line.example("--via all --json", "Describe every fabric that this host is on");
  line.example("--cache good.cache fabric.topo", "Save the fabric, as a cache and as text");
  line.example("--diff good.cache", "Show what has changed since then");
  line.example("--format dot | dot -Tsvg >fabric.svg", "Draw the fabric");
  line.example("rack.dot --format dot --only leaf1 'gpu[01-04]'", "Draw some nodes, and what they are cabled to");
  line.example("--format slurm --adapter mlx5_2 topology.conf", "Write Slurm's tree as one rail has it");
  line.example("--format csv plan.csv", "Write the cables as a plan, for a spreadsheet and for check --baseline");
}

FileKind Options::output_kind() const {
  if (format == Format::json) return FileKind::json;
  if (format == Format::dot) return FileKind::dot;
  if (format == Format::slurm) return FileKind::slurm;
  if (format == Format::csv) return FileKind::plan;
  if (ports_report) return FileKind::port_list;
  if (!listed_types.empty()) return FileKind::node_list;
  return diff_cache.empty() ? FileKind::topology : FileKind::diff;
}

Result<> Options::check() const {
  const bool shapes_text = ports_report || !listed_types.empty() || show_walk || !diff_cache.empty();
  if (format != Format::text && shapes_text) {
    return usage_error("-p, -l, -H, -S, -R, -s and --diff print text; they do not go with --json or --format");
  }
  if (only.is_given() && format != Format::dot) return usage_error("--only limits a picture; it needs --format dot");
  if (!adapters.empty() && format != Format::slurm) return usage_error("--adapter needs --format slurm");
  return {};
}

}  // namespace ibx::applets::discover
