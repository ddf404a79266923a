#include "check/baseline.h"

#include "base/lines.h"
#include "base/text.h"
#include "formats/cache.h"
#include "formats/record_writer.h"
#include "formats/topology_line.h"
#include "formats/topology_reader.h"

namespace ibx::check {
namespace {

bool looks_like_topology(std::string_view text) {
  bool found = false;
  // Failing is the way to stop early; the reader that is chosen reports what is wrong with the text.
  static_cast<void>(for_each_line(text, {}, [&](const Line& line) -> Result<> {
    const auto content = topology_line::parse(line.text);
    found = content && (std::holds_alternative<topology_line::Heading>(*content) ||
                        std::holds_alternative<topology_line::Setting>(*content));
    return found ? Result<>(Failed(Error{})) : Result<>();
  }));
  return found;
}

}  // namespace

Baseline Baseline::of(const Graph& graph) {
  Baseline baseline;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    baseline.members.push_back({printable_ascii(node.description.text()),
                                node.guid() == invented_guid(index) ? std::nullopt : std::optional(node.guid())});
  }
  for (const Link& link : graph.links()) baseline.cables.push_back({link.a, link.b, rate_of(graph, link)});
  return baseline;
}

Result<Baseline> Baseline::parse(std::string_view bytes, std::string_view file_name) {
  if (looks_like_cache(bytes)) return of(IBX_TRY(decode_cache(bytes, file_name)).graph);
  if (!looks_like_topology(bytes)) return parse_cabling_plan(bytes, file_name);
  ParsedTopology parsed = IBX_TRY(parse_topology(bytes, file_name));
  Baseline baseline = of(parsed.graph);
  baseline.warnings = std::move(parsed.warnings);
  return baseline;
}

Result<Baseline> Baseline::load(const std::string& path) {
  const std::string bytes = IBX_TRY(read_file(path, max_topology_file_size));
  return parse(bytes, path);
}

std::string name_key(std::string_view name) {
  std::string key;
  for (const std::string_view word : split_words(name)) key.append(key.empty() ? "" : " ").append(word);
  return to_lower(key);
}

}  // namespace ibx::check
