#include "model/baseline.h"

#include "base/text.h"

namespace ibx {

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

std::string name_key(std::string_view name) {
  std::string key;
  for (const std::string_view word : split_words(name)) key.append(key.empty() ? "" : " ").append(word);
  return to_lower(key);
}

}  // namespace ibx
