#include "formats/plan_heading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <vector>

#include "base/text.h"

namespace ibx {
namespace {

using Vocabulary = std::initializer_list<std::string_view>;
using Places = std::vector<size_t>;

// A title as its words in lower case: "StartPort" and "start_port" are the same.
class Title {
 public:
  explicit Title(std::string_view text) {
    unsigned char before = ' ';
    for (const unsigned char c : text) {
      const bool begins = std::isalnum(before) == 0 || (std::islower(before) != 0 && std::isupper(c) != 0) ||
                          (std::isdigit(before) != 0) != (std::isdigit(c) != 0);
      before = c;
      if (std::isalnum(c) == 0) continue;
      if (begins) words_.emplace_back();
      words_.back() += static_cast<char>(std::tolower(c));
    }
  }

  [[nodiscard]] bool has(Vocabulary words) const { return std::ranges::find_first_of(words_, words) != words_.end(); }
  [[nodiscard]] bool mentions(Vocabulary parts) const {
    return std::ranges::any_of(words_, [&](const std::string& word) {
      return std::ranges::any_of(parts, [&](std::string_view part) { return word.find(part) != std::string::npos; });
    });
  }
  [[nodiscard]] size_t words_shared_with(const Title& other) const {
    return static_cast<size_t>(
        std::ranges::count_if(words_, [&](const std::string& word) { return other.has({word}); }));
  }

  [[nodiscard]] bool is_port() const {
    return std::ranges::any_of(words_, [](const std::string& word) {
      const auto begins = [&word](std::string_view other) { return word.starts_with(other); };
      return word.find("port") != std::string::npos &&
             std::ranges::none_of(Vocabulary{"support", "report", "transport", "import", "export", "portal"}, begins);
    });
  }
  // It tells something about a node or port, and does not name it.
  [[nodiscard]] bool is_property() const {
    return has({"type",     "model",    "rack",   "row", "room",   "u",    "ru",    "slot",
                "position", "location", "serial", "sn",  "vendor", "role", "state", "status",
                "firmware", "fw",       "ip",     "lid", "speed",  "rate", "width"});
  }
  [[nodiscard]] bool is_second_name() const { return has({"guid", "label", "description", "desc", "alias"}); }
  [[nodiscard]] bool is_adapter() const {
    return !is_port() && !is_property() && !is_second_name() &&
           has({"hca", "adapter", "adaptor", "nic", "ca", "card", "interface", "ibdev"});
  }
  [[nodiscard]] bool is_surely_node() const {
    return !is_port() && !is_property() && mentions({"node", "switch", "host", "device"});
  }
  [[nodiscard]] bool may_be_node() const {
    return is_surely_node() ||
           (!is_port() && !is_property() && has({"from",   "to",    "source", "src",   "destination", "dest", "dst",
                                                 "target", "start", "end",    "local", "remote",      "peer", "leaf",
                                                 "spine",  "core",  "server", "name",  "a",           "b",    "z"}));
  }

 private:
  std::vector<std::string> words_;
};

class Heading {
 public:
  explicit Heading(std::span<const std::string> titles) : titles_(titles.begin(), titles.end()) {}

  std::optional<PlanColumns> read() {
    adapters_ = where(&Title::is_adapter);
    ports_ = where(&Title::is_port);
    narrow_to_two(ports_, &Title::is_property);
    narrow_to_two(ports_, &Title::is_second_name);
    if (ports_.size() == 1 && adapters_.size() == 1) {
      ports_ = {std::min(ports_[0], adapters_[0]), std::max(ports_[0], adapters_[0])};
      adapters_.clear();
    }
    if (ports_.size() != 2) return std::nullopt;
    const Places nodes = find_nodes();
    if (nodes.size() != 2) return std::nullopt;

    PlanColumns columns{.ends = {{{nodes[0], ports_[0], {}}, {nodes[1], ports_[1], {}}}}};
    if (shared(nodes[0], ports_[1]) + shared(nodes[1], ports_[0]) >
        shared(nodes[0], ports_[0]) + shared(nodes[1], ports_[1])) {
      std::swap(columns.ends[0].port, columns.ends[1].port);
    }
    for (const size_t adapter : adapters_) {
      if (!columns.is_of_an_end(adapter)) columns.ends[side_of_adapter(adapter, nodes)].adapter = adapter;
    }
    for (size_t column = titles_.size(); column-- > 0;) {
      const Title& title = titles_[column];
      if (columns.is_of_an_end(column) || title.has({"error", "bit", "fan"})) continue;
      if (title.has({"rate", "speed", "linkspeed", "bandwidth"})) columns.rate = column;
      if (title.has({"width", "lanes"}) && columns.rate != column) columns.width = column;
    }
    return columns;
  }

 private:
  using Test = bool (Title::*)() const;

  [[nodiscard]] Places where(Test test) const {
    Places places;
    for (size_t column = 0; column < titles_.size(); ++column) {
      if ((titles_[column].*test)()) places.push_back(column);
    }
    return places;
  }

  void narrow_to_two(Places& places, Test is_lesser) const {
    if (places.size() > 2) std::erase_if(places, [&](size_t column) { return (titles_[column].*is_lesser)(); });
  }

  [[nodiscard]] size_t shared(size_t a, size_t b) const { return titles_[a].words_shared_with(titles_[b]); }

  // The two titles that say so, or else the columns before the ports, or else two such as "From" and "To".
  Places find_nodes() {
    Places nodes = where(&Title::is_surely_node);
    narrow_to_two(nodes, &Title::is_second_name);
    narrow_to_two(nodes, &Title::is_adapter);
    // Beside a switch and a host, the device is the host's adapter.
    const auto is_device = [this](size_t column) { return titles_[column].has({"device"}); };
    if (nodes.size() == 3 && std::ranges::count_if(nodes, is_device) == 1) {
      adapters_.push_back(*std::ranges::find_if(nodes, is_device));
      std::erase_if(nodes, is_device);
    }
    if (nodes.size() == 2) return nodes;

    nodes = where(&Title::may_be_node);
    narrow_to_two(nodes, &Title::is_second_name);
    narrow_to_two(nodes, &Title::is_adapter);
    if (ports_[0] == 0 || ports_[1] == ports_[0] + 1) return nodes;
    Places before{node_before(ports_[0]), node_before(ports_[1])};
    const auto is_node = [this](size_t column) { return titles_[column].may_be_node(); };
    const bool name_their_ports = nodes.size() == 2 && shared(nodes[0], ports_[0]) + shared(nodes[1], ports_[1]) >= 2;
    return name_their_ports && !std::ranges::all_of(before, is_node) ? nodes : before;
  }

  [[nodiscard]] size_t node_before(size_t port) const {
    size_t column = port - 1;
    while (column > 0 && (titles_[column].is_property() || titles_[column].is_adapter())) --column;
    return titles_[column].may_be_node() ? column : port - 1;
  }

  [[nodiscard]] size_t side_of_adapter(size_t adapter, const Places& nodes) const {
    const auto claim = [&](size_t node) {
      return std::tuple(shared(node, adapter), !titles_[node].has({"switch", "leaf", "spine"}), node < adapter,
                        node < adapter ? node : SIZE_MAX - node);
    };
    return claim(nodes[1]) > claim(nodes[0]) ? 1 : 0;
  }

  std::vector<Title> titles_;
  Places ports_, adapters_;
};

}  // namespace

bool PlanColumns::is_of_an_end(size_t column) const {
  return std::ranges::any_of(
      ends, [column](const End& end) { return end.node == column || end.port == column || end.adapter == column; });
}

std::optional<PlanColumns> columns_under(std::span<const std::string> titles) { return Heading(titles).read(); }

bool is_node_title(std::string_view title) { return Title(title).may_be_node(); }

std::string describe(const PlanColumns& columns, std::span<const std::string> titles) {
  const auto named = [&](size_t column) {
    const bool has_title = column < titles.size() && !titles[column].empty();
    return std::to_string(column + 1) + (has_title ? " (" + printable_ascii(titles[column]) + ")" : "");
  };
  const auto& [a, b] = columns.ends;
  std::string text = fmt::format("nodes from columns {} and {}, ports from {} and {}", named(a.node), named(b.node),
                                 named(a.port), named(b.port));
  for (const PlanColumns::End& end : columns.ends) {
    if (end.adapter) text += ", adapters from " + named(*end.adapter);
  }
  if (columns.rate) text += ", rates from " + named(*columns.rate);
  if (columns.rate && columns.width) text += " and " + named(*columns.width);
  return text;
}

}  // namespace ibx
