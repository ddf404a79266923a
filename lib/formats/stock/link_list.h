// The stock iblinkinfo's report, byte for byte.
#pragma once

#include <span>

#include "base/output.h"
#include "base/result.h"
#include "model/naming/names.h"
#include "model/node_choice.h"

namespace ibx {

// Which nodes and ports are listed.
struct LinkChoice {
  std::optional<NodeType> type;
  NodeChoice nodes;
  bool down_only = false;
  const Graph* known_down = nullptr;  // a port that is Down there and here is left out

  [[nodiscard]] bool takes(const Node& each) const;
  [[nodiscard]] bool was_down_before(const Node& each, PortNumber port) const;
  // The ports that were read and that `down_only` leaves.
  [[nodiscard]] std::vector<PortNumber> ports_of(const Node& each) const;
};

struct LinkListStyle {
  bool one_line = false;       // each line names its own node, and there are no headings
  bool with_settings = false;  // HOQLife and VLStallCount
};

struct LinkDiffChecks {
  bool peers = true, states = true, lids = false, descriptions = false;

  // The stock tool's keys, such as "port,state"; what is not named is off.
  static Result<LinkDiffChecks> parse(std::string_view keys);
};

class LinkListWriter {
 public:
  LinkListWriter(Output& out, const NodeNameMap& names, const LinkChoice& choice, LinkListStyle style)
      : out_(out), names_(names), choice_(choice), style_(style) {}

  void write(const Graph& graph) const;
  // Lines marked "< " are from `before`, and "> " from `after`.
  void write_diff(const Graph& before, const Graph& after, LinkDiffChecks checks) const;

 private:
  void heading(const Node& node, std::string_view mark) const;
  void line(const Graph& graph, PortRef port, std::string_view mark) const;
  void whole_node(const Graph& graph, NodeIndex index, std::string_view mark) const;
  void compare(const Graph& before, NodeIndex was, const Graph& after, NodeIndex is, LinkDiffChecks checks) const;

  Output& out_;
  const NodeNameMap& names_;
  const LinkChoice& choice_;
  LinkListStyle style_;
};

}  // namespace ibx
