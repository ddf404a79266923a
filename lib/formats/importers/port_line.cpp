#include "formats/importers/port_line.h"

#include <algorithm>
#include <array>

#include "base/lines.h"
#include "base/text.h"
#include "model/naming/port_label.h"

namespace ibx::port_line {
namespace {

using Words = std::span<const std::string_view>;
constexpr size_t nowhere = std::string_view::npos;

template <typename T, size_t count>
using Spellings = std::array<std::pair<std::string_view, T>, count>;

constexpr Spellings<NodeType, 6> type_words{{{"SW", NodeType::switch_node},
                                             {"CA", NodeType::adapter},
                                             {"RT", NodeType::router},
                                             {"Switch:", NodeType::switch_node},
                                             {"CA:", NodeType::adapter},
                                             {"Router:", NodeType::router}}};
constexpr Spellings<Speed, 9> lane_gigabits{{{"2.5", Speed::sdr},
                                             {"5.0", Speed::ddr},
                                             {"10.0", Speed::qdr},
                                             {"FDR10", Speed::fdr10},
                                             {"14.0625", Speed::fdr},
                                             {"25.78125", Speed::edr},
                                             {"53.125", Speed::hdr},
                                             {"106.25", Speed::ndr},
                                             {"212.5", Speed::xdr}}};
constexpr Spellings<PortState, 5> state_words{{{"Down", PortState::down},
                                               {"Init", PortState::init},
                                               {"Initialize", PortState::init},
                                               {"Armed", PortState::armed},
                                               {"Active", PortState::active}}};
constexpr Spellings<PhysicalState, 7> physical_words{{{"Sleep", PhysicalState::sleep},
                                                      {"Polling", PhysicalState::polling},
                                                      {"Disabled", PhysicalState::disabled},
                                                      {"PortConfigurationTraining", PhysicalState::training},
                                                      {"LinkUp", PhysicalState::link_up},
                                                      {"LinkErrorRecovery", PhysicalState::error_recovery},
                                                      {"PhyTest", PhysicalState::phy_test}}};

template <typename T, size_t count>
std::optional<T> spelled(const Spellings<T, count>& spellings, std::string_view word) {
  const auto found = std::ranges::find(spellings, word, &std::pair<std::string_view, T>::first);
  return found != spellings.end() ? std::optional(found->second) : std::nullopt;
}

Failed broken_line() { return fail("this line is not whole: the file is cut off, or the line is wrapped"); }

std::optional<Guid> guid_word(std::string_view word) {
  const auto value = word.starts_with("0x") ? parse_u64(word, 16) : std::nullopt;
  return value ? std::optional(Guid{*value}) : std::nullopt;
}

// "4x", or else 0.
uint8_t lanes_in(std::string_view word) {
  return parse_link_rate(std::string(word) + "SDR").value_or(LinkRate()).lanes;
}

// ibdiagnet writes a port's label in place of its number, where the device has labels.
Result<PortNumber> port_called(std::string_view word) {
  if (const auto number = parse_number<PortNumber>(word, 10)) return *number;
  const auto label = parse_port_label(word);
  if (!label) return fail("'{}' is not a valid port number", ascii_excerpt(word));
  if (const auto number = label->number_on_any_model()) return *number;
  return fail("which port has the label '{}' is not known; give ibdiagnet2.db_csv, or the output of iblinkinfo",
              ascii_excerpt(word));
}

Result<> read_address(std::string_view lid, std::string_view port, ListedPort& end) {
  const auto lid_value = parse_number<uint16_t>(lid, 10);
  if (!lid_value) return fail("'{}' is not a valid LID", ascii_excerpt(lid));
  end.lid = static_cast<Lid>(*lid_value);
  end.port = IBX_TRY(port_called(port));
  return {};
}

// SW 2 1 0x0002c90300000100
Result<ListedPort> typed_end(Words words, std::string_view name) {
  ListedPort end{.type = spelled(type_words, words[0]), .guid = guid_word(words[3]).value_or(Guid{}), .name = name};
  if (!end.type || end.guid == Guid{}) return fail("expected a node's type, LID, port and GUID");
  IBX_TRY(read_address(words[1], words[2], end));
  return end;
}

// [GUID] LID PORT, before the bracket.
Result<> read_numbers(std::string_view text, ListedPort& end) {
  const auto words = split_words(text);
  if (words.size() < 2 || words.size() > 3) return fail("expected a LID and a port before '['");
  if (words.size() == 3) {
    const auto guid = guid_word(words[0]);
    if (!guid) return fail("'{}' is not a valid GUID", ascii_excerpt(words[0]));
    end.guid = *guid;
  }
  return read_address(words[words.size() - 2], words.back(), end);
}

// Changes the parts of `rate` that the text gives.
LinkRate with_stated_parts(LinkRate rate, std::string_view text) {
  for (const std::string_view word : split_words(text)) {
    if (const uint8_t lanes = lanes_in(word); lanes != 0) rate.lanes = lanes;
    rate.speed = spelled(lane_gigabits, word).value_or(rate.speed);
  }
  if (text.find("FDR10") != nowhere) rate.speed = Speed::fdr10;
  return rate;
}

// 4X 25.78125 Gbps Active/ LinkUp) (HOQ:16 VL_Stall:7
Result<> read_link(std::string_view text, Entry& entry) {
  const size_t slash = text.find('/');
  const auto before = split_words(text.substr(0, slash));
  if (slash == nowhere || before.empty()) return fail("expected the port's state between '==(' and ')==>'");
  // Invisible characters, such as grep's colour codes, would make a state that looks fine read as unknown.
  if (!hint_at_unseen(text).empty()) return fail("the link's rate and state cannot be read");
  const std::string_view after = text.substr(slash + 1);
  entry.rate = with_stated_parts({}, text.substr(0, slash));
  entry.state = spelled(state_words, before.back()).value_or(PortState::no_change);
  entry.physical_state =
      spelled(physical_words, trim(after.substr(0, after.find(')')))).value_or(PhysicalState::no_change);
  return {};
}

Result<> read_far_end(std::string_view text, Entry& entry) {
  const size_t bracket = text.find('[');
  const size_t first = text.find('"');
  const size_t last = text.rfind('"');
  if (first != nowhere && trim(text.substr(first)) == "\"Port not available\"") return {};
  if (bracket > first || first == last || !trim(text).ends_with(')')) return broken_line();
  if (trim(text.substr(0, bracket)).empty()) return {};
  ListedPort far{.name = trim(text.substr(first + 1, last - first - 1))};
  IBX_TRY(read_numbers(text.substr(0, bracket), far));
  entry.far = far;
  if (const auto hint = text.substr(last); hint.find("Could be") != nowhere) {
    entry.could_be = with_stated_parts(entry.rate, hint.substr(0, hint.rfind(')')));
  }
  return {};
}

}  // namespace

bool is_of_port_list(std::string_view line) {
  line = trim(line);
  if (!spelled(type_words, line.substr(0, 2))) return false;
  const auto words = split_words(line);
  return words.size() >= 4 && words[0].size() == 2 && guid_word(words[3]).has_value();
}

Result<Entry> parse_of_port_list(std::string_view line) {
  const size_t first = line.find('\'');
  const size_t last = line.rfind('\'');
  if (first == last) return broken_line();
  const auto words = split_words(line.substr(0, first));
  const std::string_view names = line.substr(first + 1, last - first - 1);
  const auto dash = std::ranges::find(words, "-");
  if (dash - words.begin() < 6) return broken_line();
  Entry entry{.rate = {lanes_in(words[4]), parse_speed(words[5]).value_or(Speed::unknown)}};
  if (dash == words.end()) {
    entry.near = IBX_TRY(typed_end(words, names));
    return entry;
  }
  constexpr std::string_view between = "' - '";
  const size_t middle = names.find(between);
  if (words.end() - dash != 6 || middle == nowhere || trim(line.substr(last + 1)) != ")") return broken_line();
  entry.near = IBX_TRY(typed_end(words, names.substr(0, middle)));
  entry.far = IBX_TRY(typed_end(Words(dash + 1, words.end()), names.substr(middle + between.size())));
  return entry;
}

bool is_of_link_list(std::string_view line) { return line.find("] ==(") != nowhere; }

Result<Entry> parse_of_link_list(std::string_view line, const std::optional<ListedPort>& heading) {
  line = trim(line);
  if (line.starts_with('<') || line.starts_with('>')) return fail("the output of iblinkinfo --diff is not read");
  const size_t open = line.find("] ==(");
  const size_t close = line.find(")==>", open);
  if (close == nowhere) return broken_line();
  std::string_view own = line.substr(0, line.rfind('[', open));
  Entry entry;
  if (const size_t first = own.find('"'), last = own.rfind('"'); first != last) {
    entry.near.guid = guid_word(trim(own.substr(0, first))).value_or(Guid{});
    entry.near.name = trim(own.substr(first + 1, last - first - 1));
    own.remove_prefix(last + 1);
  } else if (heading) {
    entry.near = *heading;
  } else {
    return fail("a port with no 'Switch:' or 'CA:' line above it; for filtered lines, use iblinkinfo -l");
  }
  IBX_TRY(read_numbers(own, entry.near));
  if (entry.near.guid == Guid{}) return fail("the port has no GUID");
  IBX_TRY(read_link(line.substr(open + 5, close - open - 5), entry));
  IBX_TRY(read_far_end(line.substr(close + 4), entry));
  return entry;
}

std::optional<ListedPort> parse_heading(std::string_view line) {
  line = trim(line);
  // Old versions write "Switch 0x0002c90300000100 leaf:".
  const bool is_old = line.starts_with("Switch 0x");
  const size_t cut = line.find(is_old ? ' ' : ':');
  if (!line.ends_with(':') || cut + 1 == line.size()) return std::nullopt;
  ListedPort end{.type = is_old ? NodeType::switch_node : spelled(type_words, line.substr(0, cut + 1))};
  std::string_view rest = trim(line.substr(cut + 1, line.size() - cut - 2));
  if (!end.type) return std::nullopt;
  if (end.type == NodeType::switch_node) {
    const std::string_view guid = rest.substr(0, rest.find_first_of(" \t"));
    end.guid = guid_word(guid).value_or(Guid{});
    rest.remove_prefix(guid.size());
  }
  end.name = trim(rest);
  return end;
}

}  // namespace ibx::port_line
