#include "formats/plan/heading.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <vector>

#include "base/text.h"

namespace ibx {
namespace {

using Places = std::vector<size_t>;

// What a word in a title says about the column.
enum class Sense : uint8_t {
  port,
  no_port,  // the word has "port" in it by chance
  node,
  maybe_node,   // taken for one if no title is clearer
  switch_node,  // so the adapter's column belongs to the other end
  device,       // a node or, beside a switch and a host, the host's adapter
  adapter,
  property,  // tells something about a node or port, and does not name it
  second_name,
  rate,
  width,
  other_rate,  // not that of the link
};

enum class Match : uint8_t { whole_word, start_of_word, within_word };

struct Vocabulary {
  Sense sense;
  Match match;
  std::string_view words;
};

constexpr Vocabulary vocabularies[] = {
    {Sense::port, Match::within_word, "port"},
    {Sense::no_port, Match::start_of_word, "support report transport import export portal"},
    {Sense::node, Match::within_word, "node switch host device"},
    {Sense::maybe_node, Match::whole_word,
     "from to source src destination dest dst target start end local remote peer leaf spine core server name a b z"},
    {Sense::switch_node, Match::whole_word, "switch leaf spine"},
    {Sense::device, Match::whole_word, "device"},
    {Sense::adapter, Match::whole_word, "hca adapter adaptor nic ca card interface ibdev"},
    {Sense::property, Match::whole_word,
     "type model rack row room u ru slot position location serial sn vendor role state status firmware fw ip lid "
     "speed rate width"},
    {Sense::second_name, Match::whole_word, "guid label description desc alias"},
    {Sense::rate, Match::whole_word, "rate speed linkspeed bandwidth"},
    {Sense::width, Match::whole_word, "width lanes"},
    {Sense::other_rate, Match::whole_word, "error bit fan"},
};

constexpr unsigned bit_of(Sense sense) { return 1U << static_cast<unsigned>(sense); }

unsigned senses_of(std::string_view word) {
  unsigned senses = 0;
  for (const Vocabulary& vocabulary : vocabularies) {
    for (std::string_view rest = vocabulary.words; !rest.empty();) {
      const std::string_view known = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(known.size() + 1, rest.size()));
      const size_t at = word.find(known);
      const bool fits = vocabulary.match == Match::whole_word      ? word == known
                        : vocabulary.match == Match::start_of_word ? at == 0
                                                                   : at != std::string_view::npos;
      if (fits) senses |= bit_of(vocabulary.sense);
    }
  }
  return (senses & bit_of(Sense::no_port)) != 0 ? senses & ~bit_of(Sense::port) : senses;
}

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
    for (const std::string& word : words_) senses_ |= senses_of(word);
  }

  [[nodiscard]] bool has(Sense sense) const { return (senses_ & bit_of(sense)) != 0; }
  [[nodiscard]] size_t words_shared_with(const Title& other) const {
    return static_cast<size_t>(std::ranges::count_if(
        words_, [&](const std::string& word) { return std::ranges::find(other.words_, word) != other.words_.end(); }));
  }

  [[nodiscard]] bool is_port() const { return has(Sense::port); }
  [[nodiscard]] bool is_property() const { return has(Sense::property); }
  [[nodiscard]] bool is_second_name() const { return has(Sense::second_name); }
  [[nodiscard]] bool is_adapter() const { return can_name() && !is_second_name() && has(Sense::adapter); }
  [[nodiscard]] bool is_surely_node() const { return can_name() && has(Sense::node); }
  [[nodiscard]] bool may_be_node() const { return can_name() && (has(Sense::node) || has(Sense::maybe_node)); }

 private:
  [[nodiscard]] bool can_name() const { return !is_port() && !is_property(); }

  std::vector<std::string> words_;
  unsigned senses_ = 0;
};

class Heading {
 public:
  explicit Heading(std::span<const std::string> titles) : titles_(titles.begin(), titles.end()) {}

  std::optional<PlanColumns> read() {
    adapters_ = where(&Title::is_adapter);
    ports_ = ports();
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
    find_rate(columns);
    return columns;
  }

  [[nodiscard]] Places ports() const {
    Places places = where(&Title::is_port);
    narrow_to_two(places, &Title::is_property);
    narrow_to_two(places, &Title::is_second_name);
    return places;
  }

  void find_rate(PlanColumns& columns) const {
    for (size_t column = titles_.size(); column-- > 0;) {
      const Title& title = titles_[column];
      if (columns.is_of_an_end(column) || title.has(Sense::other_rate)) continue;
      if (title.has(Sense::rate)) columns.rate = column;
      if (title.has(Sense::width) && columns.rate != column) columns.width = column;
    }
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
    const auto is_device = [this](size_t column) { return titles_[column].has(Sense::device); };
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
      return std::tuple(shared(node, adapter), !titles_[node].has(Sense::switch_node), node < adapter,
                        node < adapter ? node : SIZE_MAX - node);
    };
    return claim(nodes[1]) > claim(nodes[0]) ? 1 : 0;
  }

  std::vector<Title> titles_;
  Places ports_, adapters_;
};

}  // namespace

bool PlanColumns::is_of_an_end(size_t column) const {
  return std::ranges::any_of(ends, [column](const EndColumns& end) {
    return end.node == column || end.port == column || end.adapter == column;
  });
}

std::optional<PlanColumns> columns_under(std::span<const std::string> titles) { return Heading(titles).read(); }

std::vector<size_t> port_columns_under(std::span<const std::string> titles) { return Heading(titles).ports(); }

void find_rate_column(PlanColumns& columns, std::span<const std::string> titles) { Heading(titles).find_rate(columns); }

bool is_adapter_number_title(std::string_view title) {
  std::string text = to_lower(title);
  std::erase(text, ' ');
  return text.ends_with("hca/port");
}

bool is_node_title(std::string_view title) { return Title(title).may_be_node(); }

std::string describe_column(size_t column, std::span<const std::string> titles) {
  const bool has_title = column < titles.size() && !titles[column].empty();
  return std::to_string(column + 1) + (has_title ? " (" + printable_ascii(titles[column]) + ")" : "");
}

std::string describe(const PlanColumns& columns, std::span<const std::string> titles) {
  const auto named = [&](size_t column) { return describe_column(column, titles); };
  const auto& [a, b] = columns.ends;
  std::string text = fmt::format("nodes from columns {} and {}, ports from {} and {}", named(a.node), named(b.node),
                                 named(a.port), named(b.port));
  for (const PlanColumns::EndColumns& end : columns.ends) {
    if (end.adapter) text += ", adapters from " + named(*end.adapter);
  }
  if (columns.rate) text += ", rates from " + named(*columns.rate);
  if (columns.rate && columns.width) text += " and " + named(*columns.width);
  return text;
}

}  // namespace ibx
