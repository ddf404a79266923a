#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

// The one rule by which a typed name finds nodes. From the closest fit to the loosest, a name is:
//  1. a node's whole description, or its name in the map;
//  2. the first word of one;
//  3. a short form: "leaf1" for "MF0;leaf1:MQM8700/U1"; "n1" or "n1 HCA-1" for "n1.cluster.example HCA-1";
//     "sw-a" for "SUN DCS 36P QDR sw-a 192.0.2.1";
//  4. any of these in another case or with other spacing.
// Results are places in the order of adding, sorted. For a Graph they are its NodeIndex.
class NameIndex {
 public:
  NameIndex() = default;
  NameIndex(const Graph& graph, const NodeNameMap& names) { add(graph, names); }

  void add(const Graph& graph, const NodeNameMap& names);
  // For nodes that are in no Graph, such as the SA's records.
  void add(Guid node_guid, NodeType type, std::optional<std::string_view> description, const NodeNameMap& names);

  // Those that fit most closely: for a name that should mean one node.
  [[nodiscard]] std::vector<NodeIndex> closest(std::string_view name) const;
  // All that go by the name, however closely: a host's adapters, a director's boards.
  [[nodiscard]] std::vector<NodeIndex> all(std::string_view name) const;
  // All nodes of a list of names, GUIDs, ranges and globs: "gpu[01-16],leaf*". An item that finds nothing is an error,
  // but a range may have gaps: the names in those are added to `gaps`.
  [[nodiscard]] Result<std::vector<NodeIndex>> select(std::span<const std::string> lists,
                                                      std::vector<std::string>* gaps = nullptr) const;
  // The same, but items that find nothing are passed over.
  [[nodiscard]] std::vector<NodeIndex> select_present(std::span<const std::string> lists) const;

  [[nodiscard]] NodeIndex size() const { return size_; }
  // "no node is called 'laef1'; did you mean 'leaf1'?"
  [[nodiscard]] Failed miss(std::string_view name) const;

 private:
  enum class Fit : uint8_t { whole, first_word, short_form, other_spelling };
  struct Alias {
    std::string text;
    NodeIndex node;
    Fit fit;
    bool is_last_resort;  // such as a switch's first word, which is more often its maker than its name
  };

  void add_aliases(std::string_view name, NodeType type);
  [[nodiscard]] std::span<const Alias> aliases_like(std::string_view name) const;
  [[nodiscard]] std::vector<NodeIndex> matching(const std::string& pattern) const;
  [[nodiscard]] std::vector<NodeIndex> matching_glob(const std::string& glob) const;
  // Empty if it finds nothing; an error only for a range that cannot be read.
  [[nodiscard]] Result<std::vector<NodeIndex>> matching_item(std::string_view item,
                                                             std::vector<std::string>& gaps) const;
  [[nodiscard]] std::vector<std::string_view> items_of(std::string_view list) const;

  std::unordered_map<std::string, std::vector<Alias>> aliases_;  // by name_key()
  std::unordered_multimap<Guid, NodeIndex> by_guid_;
  NodeIndex size_ = 0;

  // Made when the first glob is matched, so that a glob need only be tried on the keys that have its plain text.
  struct GlobIndex {
    std::vector<std::string> keys;                                   // of `aliases_`
    std::unordered_map<uint32_t, std::vector<uint32_t>> by_trigram;  // places in `keys`
  };
  mutable GlobIndex glob_index_;
};

}  // namespace ibx
