#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "mad/engine.h"
#include "model/graph.h"

namespace ibx {

// Something that discovery could not learn.
struct DiscoveryFailure {
  enum class Kind : uint8_t {
    no_answer,
    refused,         // an error status
    bad_data,        // an answer that cannot be true
    duplicate_guid,  // the node behind `via` has the GUID of `node`, and is left out of the graph
    hop_limit,       // a link that no directed route can cross
    too_large,       // past max_nodes or max_ports
    local_port,      // sending failed, or the port is gone
    link_changed,    // the link at `via` went down during the walk, and may have come back
    unreachable,     // the way there kept failing, so nothing is known against the node
  };

  // Where a link led before it went. That node may no longer be in the graph.
  struct FarEnd {
    Guid guid{};
    PortNumber port = 0;
    std::optional<NodeDescription> description;
  };

  Kind kind = Kind::no_answer;
  std::optional<PortRef> via;     // the port that leads to it; none for the local node
  std::optional<NodeIndex> node;  // who was asked, where that is known
  Route route;
  std::string_view attribute;      // "NodeInfo"
  std::optional<PortNumber> port;  // which port was asked about
  std::string reason;              // "no answer"
  std::optional<FarEnd> far_end;   // of a link that changed, if it had been crossed
};

// A stable name for JSON: "no_answer".
std::string_view to_string(DiscoveryFailure::Kind kind);

using NodeNamer = std::function<std::string(const Node&)>;
// One line: the switch and port that lead there, the route, the attribute and the reason.
std::string describe(const DiscoveryFailure& failure, const Graph& graph, const NodeNamer& name_of);

struct Discovery {
  // In the order of the stock tool's walk, whatever the order of replies. Empty if the local node did not answer.
  // Each node has a shortest route, round any link that failed, and the NodeInfo that this route gives.
  Graph graph;
  std::vector<DiscoveryFailure> failures;  // in the same order
  uint64_t mads_sent = 0;
  size_t max_hops = 0;  // the longest route by which a node was first reached
  Duration elapsed{};
};

struct DiscoveryProgress {
  size_t nodes = 0;
  uint64_t mads_sent = 0;
};

struct DiscoveryOptions {
  bool ask_for_fdr10 = true;
  size_t node_limit = max_nodes;
  // Called for each new node.
  std::function<void(const DiscoveryProgress&)> on_progress;
};

// A discovery under way; destroying it stops it. `done` runs once, from the event loop, and may destroy it.
class Discoverer {
 public:
  Discoverer(Engine& engine, DiscoveryOptions options, std::function<void(Discovery)> done);
  Discoverer(const Discoverer&) = delete;
  Discoverer& operator=(const Discoverer&) = delete;
  ~Discoverer();

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

// For one-shot commands: discovers and waits. The engines share one loop and work at the same time.
Discovery discover(Engine& engine, const DiscoveryOptions& options = {});
std::vector<Discovery> discover_all(std::span<Engine* const> engines, const DiscoveryOptions& options = {});

}  // namespace ibx
