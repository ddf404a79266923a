#include "report/link_end.h"

#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx {

LinkEnd LinkEnd::at(const Graph& graph, PortRef port, const NodeNameMap& names) {
  const Node& node = graph.node(port.node);
  return {known_name_of(node, names), node.known_guid(), port.port,
          node.is_addressed(port.port) ? std::optional(node.lid(port.port)) : std::nullopt};
}

LinkEnd LinkEnds::marked(LinkEnd end) const {
  if (!repeated_) {
    repeated_.emplace(graph_, names_);
    for (const Node& node : graph_.nodes()) repeated_short_names_.add(short_name_of(node, names_), node.guid());
  }
  if (!end.name) return end;
  end.shares_name = repeated_->contains(*end.name);
  std::string brief = short_switch_name(*end.name);
  if (brief != *end.name && !brief.empty() && !repeated_short_names_.contains(brief)) end.short_name = std::move(brief);
  return end;
}

std::string to_string(const LinkEnd& end) {
  std::string text = "an unknown node";
  if (end.guid) text = to_string(*end.guid);
  if (end.name && !end.name->empty()) {
    text = fmt::format("\"{}\"", end.short_name.value_or(*end.name));
    if (end.shares_name && end.guid) text += fmt::format(" ({})", to_string(*end.guid));
    if (end.shares_name && !end.guid && end.lid) text += fmt::format(" (LID {})", raw(*end.lid));
  }
  return end.port.value_or(0) != 0 ? fmt::format("{} port {}", text, end.port.value_or(0)) : text;
}

std::string link_text(const LinkEnd& a, const LinkEnd& b) { return to_string(a) + " <-> " + to_string(b); }

void write_members(JsonWriter& json, const LinkEnd& end) {
  json.member("guid", end.guid);
  json.member("name", end.name);
  json.member("port", end.port);
  json.member("lid", end.lid);
}

void write_json(JsonWriter& json, const std::optional<LinkEnd>& end) {
  if (!end) return json.value(nullptr);
  const auto object = json.object();
  write_members(json, *end);
}

void write_described_members(JsonWriter& json, const Graph& graph, PortRef port, const NodeNameMap& names) {
  json.member("node", graph.node(port.node).known_description());
  write_members(json, LinkEnd::at(graph, port, names));
}

void write_described_end(JsonWriter& json, const Graph& graph, std::optional<PortRef> port, const NodeNameMap& names) {
  if (!port) return json.value(nullptr);
  const auto object = json.object();
  write_described_members(json, graph, *port, names);
}

}  // namespace ibx
