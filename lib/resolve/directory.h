// The one way from what a person typed to the ports that it means.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/naming/name_index.h"
#include "resolve/address_text.h"
#include "wire/sa_records.h"

namespace ibx {

// A port that has an address of its own: a switch's port 0, or any port of another node.
struct EndPort {
  Guid node_guid{};
  Guid port_guid{};
  PortNumber number = 0;
  Lid lid{};
  uint8_t lmc = 0;  // zero where unknown
  std::string description;
  NodeType type = NodeType::adapter;
  NodeIndex node = 0;  // in the graph; records have their nodes numbered in order

  [[nodiscard]] PortRef ref() const { return {node, number}; }
};

struct LookupError {
  std::string message;
  bool is_ambiguous = false;  // otherwise nothing has that address

  // So that IBX_TRY passes it on from a function that returns a plain Result.
  operator Error() const { return {message}; }  // NOLINT(google-explicit-constructor)
};

template <typename T>
using Lookup = Result<T, LookupError>;

// The end ports of a fabric, as the SA or a discovery saw them. The graph and the map must outlive it.
class Directory {
 public:
  // With a prefix of zero, which is unknown, a GID of any subnet finds the port that has its GUID.
  Directory(std::span<const NodeRecord> records, const NodeNameMap& names, uint64_t subnet_prefix = 0);
  Directory(const Graph& graph, const NodeNameMap& names);

  // For an address that must mean one node; of that node's ports, the lowest. A GUID is a port's, or else a node's. A
  // name goes by NameIndex::closest(), and where several nodes fit equally well the error lists them.
  [[nodiscard]] Lookup<EndPort> find(const TypedAddress& address) const;
  // All ports that the address means: a node's GUID or name stands for each of its ports, and a host's name for all its
  // adapters. In order of name and port.
  [[nodiscard]] Lookup<std::vector<EndPort>> find_all(const TypedAddress& address) const;
  // The same, with only the lowest port of each node.
  [[nodiscard]] Lookup<std::vector<EndPort>> find_nodes(const TypedAddress& address) const;
  // The nodes that a name fits most closely, however many they are.
  [[nodiscard]] Result<std::set<Guid>> nodes_called(std::string_view name) const;

  // Whether the name means a host that may have more adapters than were found, because one is silent or not set up yet.
  // It is false only if there are similarly named hosts ("gpu07" and "gpu12") and none of them has more ports.
  [[nodiscard]] bool may_lack_adapters(const TypedAddress& address, std::span<const EndPort> found) const;
  [[nodiscard]] bool may_lack_adapters(std::span<const EndPort> found) const;

  // The ports of these nodes, in the order given.
  [[nodiscard]] std::vector<EndPort> ports_of(std::span<const NodeIndex> nodes) const;
  // The index gives nodes by their EndPort::node.
  [[nodiscard]] const NameIndex& index() const;
  [[nodiscard]] std::string name_of(const EndPort& port) const {
    return names_.name_of(port.node_guid, port.description);
  }
  // Empty for a port of a switch, or of an adapter whose name gives no host.
  [[nodiscard]] std::string host_of(const EndPort& port) const;

 private:
  using Ports = std::vector<EndPort>;

  // Each gives ports of one node, or fails.
  [[nodiscard]] Lookup<Ports> ports_at(Lid lid) const;
  [[nodiscard]] Lookup<Ports> ports_at(Guid guid) const;
  [[nodiscard]] Lookup<Ports> ports_at(const Gid& gid) const;
  [[nodiscard]] Lookup<Ports> ports_at(const Route& route) const;
  [[nodiscard]] static Lookup<Ports> ports_at(const CombinedRoute& route);
  [[nodiscard]] Lookup<Ports> ports_at(const NodeName& name) const;

  [[nodiscard]] Ports ports_where(const std::function<bool(const EndPort&)>& matches) const;
  [[nodiscard]] Lookup<Ports> of_one_node(Ports ports, std::string_view typed) const;
  [[nodiscard]] bool are_of_one_host(const Ports& ports) const;

  const NodeNameMap& names_;
  const Graph* graph_ = nullptr;
  uint64_t subnet_prefix_ = 0;
  Ports ports_;                             // in order of node and port
  mutable std::optional<NameIndex> index_;  // made on first use
};

}  // namespace ibx
