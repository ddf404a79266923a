#pragma once

#include "base/json_writer.h"
#include "model/names.h"

namespace ibx {

// A node, or one of its ports, as far as it is known. One that did not answer may have nothing at all.
struct LinkEnd {
  std::optional<std::string> name;
  std::optional<Guid> guid;  // the node's
  std::optional<PortNumber> port;
  std::optional<Lid> lid;
  bool shares_name = false;  // with another node, so that text gives its GUID or LID too

  static LinkEnd at(const Graph& graph, PortRef port, const NodeNameMap& names);
  [[nodiscard]] LinkEnd node() const { return {name, guid, std::nullopt, lid, shares_name}; }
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
