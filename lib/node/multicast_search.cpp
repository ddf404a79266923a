#include "node/multicast_search.h"

#include <algorithm>

namespace ibx {
namespace {

// A node that the tree has reached, and the way there.
struct Branch {
  PortRef entry;
  std::vector<routing::Hop> hops;
};

class TreeSearcher {
 public:
  TreeSearcher(PathProbe& probe, Lid mlid, Lid lid) : probe_(probe), mlid_(mlid), lid_(lid) {}

  MulticastSearch run(PortRef source) {
    if (routing::has_lid(probe_.graph(), source, lid_)) {
      // Only a switch's table can send a packet back to its sender.
      if (probe_.graph().node(source.node).is_switch() && exits_of({source})[0]) found_.hops.emplace();
      return found_;
    }
    seen_.insert(source.node);
    next_level_.push_back({source});
    while (!next_level_.empty() && !found_.hops) {
      std::vector<Branch> level = std::exchange(next_level_, {});
      // The stock tool's order, which decides where a cycle is reported.
      std::ranges::reverse(level);
      for (const Branch& branch : level) extend(branch);
    }
    return found_;
  }

 private:
  PortMask exits_of(const Branch& branch) {
    if (!probe_.graph().node(branch.entry.node).is_switch()) return PortMask().set(branch.entry.port);
    Result<PortMask> ports = probe_.multicast_ports(branch.entry.node, mlid_);
    if (!ports) found_.skipped.push_back(ports.error());
    if (ports && !branch.hops.empty()) ports->reset(branch.entry.port);
    return ports.value_or(PortMask());
  }

  void extend(const Branch& branch) {
    if (found_.hops) return;
    const PortMask exits = exits_of(branch);
    const unsigned port_count = probe_.graph().node(branch.entry.node).port_count();
    for (unsigned port = 1; port <= port_count && !found_.hops; ++port) {
      if (exits[port]) follow(branch, {branch.entry.node, static_cast<PortNumber>(port)});
    }
  }

  void follow(const Branch& branch, PortRef exit) {
    const Result<std::optional<PortRef>> crossed = probe_.cross(exit);
    if (!crossed) return found_.skipped.push_back(crossed.error());
    const std::optional<PortRef> entry = *crossed;
    if (!entry) return;
    Branch longer{*entry, branch.hops};
    longer.hops.push_back({exit, entry});
    if (routing::has_lid(probe_.graph(), *entry, lid_)) {
      found_.hops = std::move(longer.hops);
    } else if (probe_.graph().node(entry->node).is_switch()) {
      if (!seen_.insert(entry->node).second) return found_.circles.push_back(*entry);
      next_level_.push_back(std::move(longer));
    }
  }

  PathProbe& probe_;
  Lid mlid_, lid_;
  std::set<NodeIndex> seen_;
  std::vector<Branch> next_level_;
  MulticastSearch found_;
};

}  // namespace

MulticastSearch search_multicast_tree(PathProbe& probe, PortRef source, Lid mlid, Lid lid) {
  return TreeSearcher(probe, mlid, lid).run(source);
}

}  // namespace ibx
