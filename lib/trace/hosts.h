// The hosts between which `ibx trace` follows routes, from the words that were typed.
#pragma once

#include <functional>

#include "resolve/part_finder.h"

namespace ibx::trace {

// Where a route begins or ends.
struct RouteEnd {
  std::optional<PortRef> port;  // an end port; none for a LID that no known port has
  Lid lid{};
  unsigned lid_count = 1;         // all of an LMC, unless one LID was typed
  std::string adapter;            // "mlx5_0", if its name says so
  std::string series;             // of its host
  bool is_of_named_host = false;  // the whole host was asked about, with any adapter that it should have
  friend bool operator==(const RouteEnd&, const RouteEnd&) = default;
};

// What one address or host name stands for, in order of adapter and port.
using SelectedHost = std::vector<RouteEnd>;

struct Selection {
  struct Miss {
    std::string word;
    Error error;
  };

  std::vector<SelectedHost> hosts;  // in the order typed
  bool is_group = false;            // more than two, or a range
  std::vector<Miss> misses;
  std::vector<std::string> gaps;  // names in ranges that no node has

  [[nodiscard]] bool is_whole() const;
};

// A word that finds nothing is a miss; one that is malformed or ambiguous is an error.
Result<Selection> select_hosts(const Graph& graph, std::span<const std::string> words, const NodeNameMap& names);

// About the whole fabric if a word is malformed.
Question question_of(std::span<const std::string> words);

// Whether the word means something in one fabric only, as a LID does.
bool is_local_address(std::string_view word);

inline constexpr size_t max_routes = 5'000'000;
// Refuses what could be more than that.
Result<> check_route_count(std::span<const SelectedHost> hosts);

// Calls `visit` for each two hosts, each rail and each LID: there, and then back. A rail joins ports whose adapters
// have one name. Where a host lacks a rail of another of its series, that rail has no route. Other ports are joined
// in order.
void for_each_route(std::span<const SelectedHost> hosts,
                    const std::function<void(const RouteEnd& from, const RouteEnd& to, Lid lid)>& visit);

}  // namespace ibx::trace
