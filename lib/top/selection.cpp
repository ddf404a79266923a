#include "top/selection.h"

#include <algorithm>

#include "base/text.h"

namespace ibx::top {
namespace {

bool matches(const Row& row, std::span<const std::string_view> words) {
  if (words.empty()) return true;
  std::string ends;
  for (const auto& end : {row.flow->from, row.flow->to}) {
    ends += row.sample->label(end) + ' ';
    const auto& whole_names = row.sample->whole_names;
    if (end && end->node < whole_names.size()) ends += fmt::format("{}[{}] ", whole_names[end->node], end->port);
  }
  ends = to_lower(ends);
  return std::all_of(words.begin(), words.end(), [&](std::string_view word) {
    return ends.find(word) != std::string::npos || to_lower(row.sample->via) == word;
  });
}

// A stuck counter hides whatever happens now, so it goes before any that is merely high.
auto error_rank(const Flow& flow) { return std::tuple(flow.new_errors, flow.worst.stuck, flow.worst.total); }

// Sorts by the share of time spent waiting. Where a tick's length is unknown there is no share, so such ports come
// after all with a share above zero, in order of ticks.
auto wait_rank(const Flow& flow) { return std::pair(flow.stalled.value_or(0), flow.waits_per_second); }

}  // namespace

std::optional<Order> parse_order(std::string_view name) {
  const auto* found = std::find(order_names.begin(), order_names.end(), name);
  if (found == order_names.end()) return std::nullopt;
  return static_cast<Order>(found - order_names.begin());
}

bool outranks(const Flow& a, const Flow& b, Order order) {
  switch (order) {
    case Order::load:
      return a.load() > b.load();
    case Order::traffic:
      return a.bytes_per_second > b.bytes_per_second;
    case Order::wait:
      return wait_rank(a) > wait_rank(b);
    case Order::drops:
      return a.drops_per_second > b.drops_per_second;
    case Order::errors:
      return error_rank(a) > error_rank(b);
    case Order::name:
      break;
  }
  return false;
}

std::vector<Row> select_rows(std::span<const Sample> samples, const Selection& selection) {
  const std::string filter = to_lower(selection.filter);
  const std::vector<std::string_view> words = split_words(filter);
  std::vector<Row> rows;
  for (const Sample& sample : samples) {
    for (const Flow& flow : sample.flows) {
      if (const Row row{&sample, &flow}; matches(row, words)) rows.push_back(row);
    }
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row& a, const Row& b) { return outranks(*a.flow, *b.flow, selection.order); });
  // The roots of congestion go first. By waiting alone they would come after the ports that they hold up.
  if (selection.order == Order::wait) {
    std::stable_partition(rows.begin(), rows.end(), [](const Row& row) { return row.flow->root.has_value(); });
  }
  if (selection.reversed) std::reverse(rows.begin(), rows.end());
  return rows;
}

}  // namespace ibx::top
