#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "model/naming/names.h"

namespace ibx {

// The stock tool's words for a type of node.
struct NodeTypeWords {
  std::string_view heading, guid_key, id_letter, list, ports_report, in_full;
};

const NodeTypeWords& words_for(NodeType type);

// "4x", or "??"
std::string_view width_text(LinkRate rate);

// Whether the stock tool would list the port: it does if it read the port or arrived through it.
inline bool is_known(const Port& port) { return port.info || port.peer; }

// The graph's nodes of one type, in the order in which the stock tool prints them.
std::vector<NodeIndex> in_print_order(const Graph& graph, NodeType type);

struct RecordStyle {
  bool full = false;     // each port's raw speed, width and VL capacity
  bool grouped = false;  // directors' slots and external port numbers
};

// The lines of a node's record in a topology file. `mark` is what a diff puts before a line.
class RecordWriter {
 public:
  RecordWriter(Output& out, const Graph& graph, const NodeNameMap& names, RecordStyle style)
      : out_(out), graph_(graph), names_(names), style_(style) {}

  // `chassis` counts from 1; 0 is none.
  void record(NodeIndex index, std::string_view mark = {}, size_t chassis = 0) const;

  // A blank line, and the lines from vendid to the node's GUID.
  void identifiers(const Node& node, std::string_view mark = {}, size_t chassis = 0) const;
  void heading(const Node& node, std::string_view mark = {}) const;
  [[nodiscard]] std::string heading_comment(const Node& node) const;
  // The port must have a peer.
  void cable(PortRef end, std::string_view mark = {}) const;

 private:
  void external_number(PortRef end) const;

  Output& out_;
  const Graph& graph_;
  const NodeNameMap& names_;
  RecordStyle style_;
};

}  // namespace ibx
