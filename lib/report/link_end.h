#pragma once

#include "base/json_writer.h"
#include "model/naming/repeated_names.h"

namespace ibx {

// A node, or one of its ports, as far as it is known. One that did not answer may have nothing at all.
struct LinkEnd {
  std::optional<std::string> name;
  std::optional<Guid> guid;  // the node's
  std::optional<PortNumber> port;
  std::optional<Lid> lid;
  bool shares_name = false;  // with another node, so that text gives its GUID or LID too
  // What text calls a managed switch, unless that could be another node: "leaf1" for "MF0;leaf1:MQM8700/U1".
  std::optional<std::string> short_name;

  static LinkEnd at(const Graph& graph, PortRef port, const NodeNameMap& names);
  [[nodiscard]] LinkEnd node() const { return {name, guid, std::nullopt, lid, shares_name, short_name}; }
};

// The ends of one graph, for text: where nodes share a name, their ends say so. It refers to its arguments.
class LinkEnds {
 public:
  LinkEnds(const Graph& graph, const NodeNameMap& names) : graph_(graph), names_(names) {}

  [[nodiscard]] LinkEnd at(PortRef port) const { return marked(LinkEnd::at(graph_, port, names_)); }
  // For an end that comes from elsewhere, such as a baseline.
  [[nodiscard]] LinkEnd marked(LinkEnd end) const;
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const NodeNameMap& names() const { return names_; }

 private:
  const Graph& graph_;
  const NodeNameMap& names_;
  // Found at first use, since a healthy fabric names few ends.
  mutable std::optional<RepeatedNames> repeated_;
  mutable RepeatedNames repeated_short_names_;
};

// "leaf1" port 3
std::string to_string(const LinkEnd& end);
// "leaf1" port 3 <-> "gpu01" port 1
std::string link_text(const LinkEnd& a, const LinkEnd& b);

// "guid", "name", "port" and "lid", as members of an open object or as an object of their own.
void write_members(JsonWriter& json, const LinkEnd& end);
void write_json(JsonWriter& json, const std::optional<LinkEnd>& end);
// Those members and "node", its description, as perfquery and failures give them; or null.
void write_described_members(JsonWriter& json, const Graph& graph, PortRef port, const NodeNameMap& names);
void write_described_end(JsonWriter& json, const Graph& graph, std::optional<PortRef> port, const NodeNameMap& names);

}  // namespace ibx
