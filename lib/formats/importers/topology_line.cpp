#include "formats/importers/topology_line.h"

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace ibx::topology_line {
namespace {

constexpr auto npos = std::string_view::npos;

// Skips blanks and never depends on them, because text copied from a terminal has its tabs widened or dropped.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(trim(text)) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    advance(prefix.size());
    return true;
  }

  std::string_view take_digits() { return advance(rest_.find_first_not_of("0123456789")); }
  std::string_view take_until(std::string_view stops) { return advance(rest_.find_first_of(stops)); }

  // The text between the two marks, if it comes next and is closed.
  std::optional<std::string_view> take_between(char opener, char closer) {
    const size_t end = rest_.starts_with(opener) ? rest_.find(closer, 1) : npos;
    if (end == npos) return std::nullopt;
    return advance(end + 1).substr(1, end - 1);
  }

 private:
  std::string_view advance(size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  std::string_view rest_;
};

// What follows the ids. A description may hold anything, so it runs from the first quote to the last.
struct Remark {
  std::string_view before;
  std::optional<std::string_view> description;
  std::string_view after;
};

Result<Remark> split_remark(std::string_view text) {
  const size_t first = text.find('"');
  const size_t last = text.rfind('"');
  if (first == npos) return Remark{text, std::nullopt, text};
  if (first == last) return fail("a name has no closing quote: the file is cut off, or this line is wrapped");
  return Remark{text.substr(0, first), text.substr(first + 1, last - first - 1), text.substr(last + 1)};
}

Result<uint64_t> number_up_to(std::string_view text, uint64_t most, std::string_view what, int base = 10) {
  const auto value = parse_u64(trim(text), base);
  if (!value || *value > most) return fail("'{}' is not a valid {}", ascii_excerpt(text), what);
  return *value;
}

Result<PortNumber> port_number(std::string_view text, std::string_view what) {
  const auto number = IBX_TRY(number_up_to(text, 255, what));
  if (number == 0) return fail("0 is not a valid {}", what);
  return static_cast<PortNumber>(number);
}

// The first "lid N lmc M"; a LID with no LMC after it is the peer's.
Result<Address> find_address(std::string_view text) {
  if (text.find("lmc") == npos) return Address{};
  const auto words = split_words(text.substr(std::min(text.find("lid"), text.size())));
  if (words.size() < 4 || words[2] != "lmc") return fail("expected 'lid NUMBER lmc NUMBER'");
  const auto lid = IBX_TRY(number_up_to(words[1], 0xffff, "LID"));
  const auto lmc = IBX_TRY(number_up_to(words[3], 7, "LMC"));
  return Address{static_cast<Lid>(lid), static_cast<uint8_t>(lmc), true};
}

// Passes "[ext 3]" and labels such as "(1/1/1)", and gives the port GUID if one is among them.
Guid take_port_decorations(Cursor& cursor) {
  Guid guid{};
  while (true) {
    if (const auto label = cursor.take_between('(', ')')) {
      guid = std::max(guid, Guid{parse_u64(*label, 16).value_or(0)});
    } else if (!cursor.take_between('[', ']')) {
      return guid;
    }
  }
}

// ibsim's w=, s= and e= are masks of what is enabled; the link runs at the best.
void apply_rate_mask(char option, uint8_t mask, PortInfo& port) {
  constexpr uint8_t width_2x = 0x10;
  const auto best = std::bit_floor(mask);
  if (option == 'w')
    port.set(PortInfo::width_active, (mask & 0x0e) != 0 ? std::bit_floor<uint8_t>(mask & ~width_2x) : best);
  if (option == 's') port.set(PortInfo::speed_active, best);
  if (option == 'e') port.set(PortInfo::extended_speed_active, best);
}

void read_link_properties(std::string_view text, Cable& cable) {
  std::optional<PortInfo> masks;
  for (auto word : split_words(text)) {
    if (word.starts_with('#')) word.remove_prefix(1);
    if (word.ends_with("???")) cable.rate = LinkRate{};
    if (const auto rate = parse_link_rate(word)) cable.rate = rate;
    const auto value = word.size() > 2 && word[1] == '=' ? parse_number<uint8_t>(word.substr(2)) : std::nullopt;
    if (!value) continue;
    if (word[0] == 'v') {
      cable.vl_capacity = value;
      continue;
    }
    if (!masks) masks.emplace().set(PortInfo::width_active, 2).set(PortInfo::speed_active, 1);
    apply_rate_mask(word[0], *value, *masks);
  }
  if (cable.rate || !masks) return;
  masks->set(PortInfo::capability_mask, port_capability::extended_speeds);
  cable.rate = active_rate(*masks, *masks, false);
}

Result<Content> parse_cable(Cursor cursor) {
  const auto port = cursor.take_between('[', ']');
  // Prompts begin with a bracket too, and so do a shell's notices about jobs.
  if (!port || !parse_u64(trim(*port), 10) || cursor.take("+") || cursor.take("-")) return Foreign{};
  Cable cable;
  cable.port = IBX_TRY(port_number(*port, "port number"));
  cable.port_guid = take_port_decorations(cursor);
  const auto peer = cursor.take_between('"', '"');
  if (!peer) return fail("port {} names no peer in quotes: is the file cut off?", cable.port);
  cable.peer_id = *peer;
  if (const auto peer_port = cursor.take_between('[', ']')) {
    cable.peer_port = IBX_TRY(port_number(*peer_port, "port number"));
  }
  take_port_decorations(cursor);
  if (cursor.take("[") || cursor.take("(")) return fail("a bracket is not closed: is the file cut off?");
  const auto remark = IBX_TRY(split_remark(cursor.rest()));
  cable.address = IBX_TRY(find_address(remark.before));
  if (remark.description) read_link_properties(remark.before, cable);
  read_link_properties(remark.after, cable);
  return cable;
}

Result<Content> parse_heading(NodeType type, Cursor cursor) {
  const auto port_count = cursor.take_digits();
  if (!cursor.rest().starts_with('"')) return Foreign{};
  Heading heading{type};
  heading.port_count = IBX_TRY(port_number(port_count, "number of ports"));
  const auto id = cursor.take_between('"', '"');
  if (!id) return fail("the node's id has no closing quote: is the file cut off?");
  heading.id = *id;
  const auto remark = IBX_TRY(split_remark(cursor.rest()));
  heading.description = remark.description;
  heading.enhanced_port0 = remark.after.find("enhanced") != npos;
  heading.address = IBX_TRY(find_address(remark.after));
  return heading;
}

struct SettingName {
  std::string_view name;
  Setting::Key key;
  uint64_t most;
};

constexpr SettingName setting_names[] = {
    {"vendid", Setting::Key::vendor_id, 0xffffff},         {"devid", Setting::Key::device_id, 0xffff},
    {"sysimgguid", Setting::Key::system_guid, UINT64_MAX}, {"switchguid", Setting::Key::node_guid, UINT64_MAX},
    {"caguid", Setting::Key::node_guid, UINT64_MAX},       {"rtguid", Setting::Key::node_guid, UINT64_MAX},
    {"switchguids", Setting::Key::node_guid, UINT64_MAX},  {"hcaguids", Setting::Key::node_guid, UINT64_MAX},
};

Result<Content> parse_setting(Cursor cursor) {
  const auto* known = std::ranges::find(setting_names, trim(cursor.take_until("=")), &SettingName::name);
  if (known == std::end(setting_names) || !cursor.take("=")) return Foreign{};
  const auto value = IBX_TRY(number_up_to(cursor.take_until("(#"), known->most, known->name, 0));
  return Setting{known->key, value, take_port_decorations(cursor)};
}

Content parse_comment(Cursor cursor) {
  if (!cursor.take("Initiated from node")) return Filler{};
  const auto node = parse_u64(cursor.take_until(" \t"), 16);
  if (!node) return Filler{};
  cursor.take("port");
  return Origin{Guid{*node}, Guid{parse_u64(cursor.take_until(" \t"), 16).value_or(0)}};
}

}  // namespace

Result<Content> parse(std::string_view line) {
  Cursor cursor(line);
  if (cursor.rest().empty()) return Filler{};
  if (cursor.rest().starts_with('[')) return parse_cable(cursor);
  if (cursor.take("#")) return parse_comment(cursor);
  if (cursor.take("Switch")) return parse_heading(NodeType::switch_node, cursor);
  if (cursor.take("Ca") || cursor.take("Hca")) return parse_heading(NodeType::adapter, cursor);
  if (cursor.take("Rt")) return parse_heading(NodeType::router, cursor);
  if (cursor.take("Chassis") || cursor.take("Non-Chassis Nodes") || cursor.take("Hostname:")) return Filler{};
  return parse_setting(cursor);
}

}  // namespace ibx::topology_line
