#include "trace/hosts.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/hosts.h"
#include "model/naming/host_name.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx::trace {
namespace {

class HostSelector {
 public:
  HostSelector(const Graph& graph, const NodeNameMap& names) : graph_(graph), names_(names), directory_(graph, names) {}

  Result<Selection> run(std::span<const std::string> words) {
    for (const std::string& word : words) {
      const Result<TypedAddress> address = parse_address(word);
      if (!address) return usage_error("{}", address.error().message);
      word_ = word;
      IBX_TRY(add(*address));
    }
    selection_.is_group |= selection_.hosts.size() + selection_.misses.size() > 2;
    return std::move(selection_);
  }

 private:
  Result<> add(const TypedAddress& address) {
    if (std::holds_alternative<CombinedRoute>(address)) return usage_error("a combined route is no address here");
    const Lookup<std::vector<EndPort>> found = directory_.find_all(address);
    if (!found && found.error().is_ambiguous) return Failed(found.error());
    // The tables may have a LID that no known port has.
    if (const auto* lid = std::get_if<Lid>(&address)) {
      return take({{found ? std::optional(found->front().ref()) : std::nullopt, *lid}});
    }
    const auto* name = std::get_if<NodeName>(&address);
    if (!found) return name != nullptr ? add_list(*name) : miss(Failed(found.error()));
    SelectedHost host;
    for (const EndPort& port : *found) host.push_back(route_end_at(port.ref()));
    return name != nullptr ? take_named(std::move(host), *name) : take(std::move(host));
  }

  Result<> add_list(const NodeName& list) {
    const Result<std::vector<NodeIndex>> nodes = directory_.index().select({&list.text, 1}, &selection_.gaps);
    if (!nodes) return nodes.error().is_usage ? Failed(nodes.error()) : miss(Failed(nodes.error()));
    std::vector<SelectedHost> hosts = hosts_of(*nodes);
    if (hosts.empty()) return miss(fail("'{}' has no port in the fabric", list.text));
    selection_.is_group |= list.text.find_first_of("[*?") != std::string::npos;
    for (SelectedHost& host : hosts) IBX_TRY(take_named(std::move(host), list));
    return {};
  }

  // In order of name. A node that names no host is one by itself.
  [[nodiscard]] std::vector<SelectedHost> hosts_of(std::span<const NodeIndex> nodes) const {
    std::map<std::pair<std::string, std::optional<NodeIndex>>, SelectedHost> by_name;
    for (const EndPort& port : directory_.ports_of(nodes)) {
      const std::string host = directory_.host_of(port);
      const std::pair key(host.empty() ? directory_.name_of(port) : host,
                          host.empty() ? std::optional(port.node) : std::nullopt);
      by_name[key].push_back(route_end_at(port.ref()));
    }
    std::vector<SelectedHost> hosts;
    for (auto& [name, host] : by_name) {
      std::ranges::stable_sort(host, naturally_before, &RouteEnd::adapter);
      hosts.push_back(std::move(host));
    }
    return hosts;
  }

  [[nodiscard]] RouteEnd route_end_at(PortRef end) const {
    const Node& node = graph_.node(end.node);
    const auto parts = adapter_name_of(node, names_);
    const Lid lid = node.lid(end.port);
    return {end, lid, is_unicast(lid) ? 1U << node.lmc(end.port) : 1U, parts ? parts->adapter : "",
            parts ? series_of(parts->host) : ""};
  }

  // "gpu01" is a host, and "gpu01 mlx5_0" only one of its adapters.
  Result<> take_named(SelectedHost host, const NodeName& typed) {
    for (RouteEnd& end : host) end.is_of_named_host = typed.text.find(' ') == std::string::npos;
    return take(std::move(host));
  }

  // A port that was named before would only count its routes twice.
  Result<> take(SelectedHost host) {
    std::erase_if(host,
                  [this](const RouteEnd& end) { return !taken_.emplace(end.port, end.port ? Lid{} : end.lid).second; });
    if (!host.empty()) selection_.hosts.push_back(std::move(host));
    return {};
  }

  Result<> miss(const Failed& why) {
    selection_.misses.push_back({word_, why.value()});
    return {};
  }

  const Graph& graph_;
  const NodeNameMap& names_;
  Directory directory_;
  std::set<std::pair<std::optional<PortRef>, Lid>> taken_;
  std::string word_;
  Selection selection_;
};

bool are_on_one_rail(const RouteEnd& a, const RouteEnd& b) {
  return !a.adapter.empty() && a.adapter == b.adapter && a.port && b.port && a.port->port == b.port->port;
}

using Rail = std::pair<const RouteEnd*, const RouteEnd*>;

std::vector<Rail> rails_between(const SelectedHost& a, const SelectedHost& b) {
  std::vector<Rail> rails;
  rails.reserve(a.size());
  if (std::ranges::equal(a, b, are_on_one_rail)) {
    for (size_t i = 0; i < a.size(); ++i) rails.emplace_back(&a[i], &b[i]);
    return rails;
  }
  std::vector<const RouteEnd*> left_of_a, left_of_b;
  for (const RouteEnd& end : b) left_of_b.push_back(&end);
  for (const RouteEnd& end : a) {
    const auto twin = std::ranges::find_if(left_of_b, [&](const RouteEnd* far) { return are_on_one_rail(end, *far); });
    if (twin == left_of_b.end()) {
      left_of_a.push_back(&end);
      continue;
    }
    rails.emplace_back(&end, *twin);
    left_of_b.erase(twin);
  }
  // Hosts of one series should have the same rails. One that only one of them has is down at the other, so it is not
  // paired with a different rail.
  if (!rails.empty() && a.front().series == b.front().series && (left_of_a.empty() || left_of_b.empty())) return rails;
  for (size_t i = 0; i < std::max(left_of_a.size(), left_of_b.size()); ++i) {
    rails.emplace_back(i < left_of_a.size() ? left_of_a[i] : &a[i % a.size()],
                       i < left_of_b.size() ? left_of_b[i] : &b[i % b.size()]);
  }
  return rails;
}

}  // namespace

bool Selection::is_whole() const {
  return misses.empty() && gaps.empty() &&
         std::ranges::all_of(hosts, [](const SelectedHost& host) { return host.front().port.has_value(); });
}

Result<Selection> select_hosts(const Graph& graph, std::span<const std::string> words, const NodeNameMap& names) {
  return HostSelector(graph, names).run(words);
}

Question question_of(std::span<const std::string> words) {
  Question question;
  for (const std::string& word : words) {
    const Result<TypedAddress> address = parse_address(word);
    if (!address) return {};
    const bool is_list = std::holds_alternative<NodeName>(*address) && word.find_first_of("[,*?") != std::string::npos;
    if (is_list) {
      question.lists.push_back(word);
    } else {
      question.addresses.push_back(*address);
    }
  }
  return question;
}

bool is_local_address(std::string_view word) {
  const Result<TypedAddress> address = parse_address(word);
  return address && (std::holds_alternative<Lid>(*address) || std::holds_alternative<Route>(*address));
}

Result<> check_route_count(std::span<const SelectedHost> hosts) {
  size_t lids = 0;
  for (const SelectedHost& host : hosts) {
    for (const RouteEnd& end : host) lids += end.lid_count;
  }
  if (lids * hosts.size() <= max_routes + lids) return {};
  return usage_error("{} hosts have more than {} routes between them; 'ibx routes' judges a whole fabric", hosts.size(),
                     max_routes);
}

void for_each_route(std::span<const SelectedHost> hosts,
                    const std::function<void(const RouteEnd& from, const RouteEnd& to, Lid lid)>& visit) {
  const auto one_way = [&](const RouteEnd& from, const RouteEnd& to, unsigned offset) {
    if (from.port && offset < to.lid_count) visit(from, to, static_cast<Lid>(raw(to.lid) + offset));
  };
  for (size_t first = 0; first < hosts.size(); ++first) {
    for (const SelectedHost& second : hosts.subspan(first + 1)) {
      for (const auto& [a, b] : rails_between(hosts[first], second)) {
        for (unsigned offset = 0; offset < std::max(a->lid_count, b->lid_count); ++offset) {
          one_way(*a, *b, offset);
          one_way(*b, *a, offset);
        }
      }
    }
  }
}

}  // namespace ibx::trace
