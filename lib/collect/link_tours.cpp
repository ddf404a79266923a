#include "collect/link_tours.h"

#include <algorithm>

namespace ibx {
namespace {

// From the end of one route to the end of another: back to where they part, then onward.
std::vector<PortNumber> hops_between(const Graph& graph, const Route& here, const Route& there) {
  const auto [parting, onward] =
      std::mismatch(here.ports().begin(), here.ports().end(), there.ports().begin(), there.ports().end());
  std::vector<PortNumber> hops;
  PortRef entry = graph.origin();
  for (auto exit = here.ports().begin(); exit != here.ports().end(); ++exit) {
    entry = *graph.port({entry.node, *exit}).peer;
    if (exit >= parting) hops.push_back(entry.port);
  }
  std::reverse(hops.begin(), hops.end());
  hops.insert(hops.end(), onward, there.ports().end());
  return hops;
}

std::optional<Route> extend_tour(const Graph& graph, const Tour& tour, const AssumedLink& next) {
  const AssumedLink& last = tour.links.back();
  std::vector<PortNumber> hops = hops_between(graph, graph.node(last.at.node).route, graph.node(next.at.node).route);
  hops.insert(hops.begin(), last.from.port);
  hops.push_back(next.at.port);
  std::optional<Route> route = tour.route;
  for (const PortNumber port : hops) route = route ? route->then(port) : std::nullopt;
  return route;
}

}  // namespace

std::vector<Tour> plan_tours(const Graph& graph, std::vector<AssumedLink> links) {
  // In order of their routes, neighbours come one after another.
  std::sort(links.begin(), links.end(), [&graph](const AssumedLink& a, const AssumedLink& b) {
    const auto first = graph.node(a.at.node).route.ports();
    const auto second = graph.node(b.at.node).route.ports();
    return std::lexicographical_compare(first.begin(), first.end(), second.begin(), second.end());
  });
  std::vector<Tour> tours;
  for (const AssumedLink& link : links) {
    if (const auto longer = tours.empty() ? std::nullopt : extend_tour(graph, tours.back(), link)) {
      tours.back().route = *longer;
      tours.back().links.push_back(link);
    } else if (const auto own = graph.node(link.at.node).route.then(link.at.port)) {
      tours.push_back({*own, {link}});
    }
  }
  return tours;
}

}  // namespace ibx
