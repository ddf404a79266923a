#pragma once

#include "top/flows.h"

namespace ibx::top {

enum class Order : uint8_t { load, traffic, wait, drops, errors, name };

// Each begins with the key that chooses it.
inline constexpr std::array<std::string_view, 6> order_names{"load", "traffic", "wait", "drops", "errors", "name"};

constexpr std::string_view to_string(Order order) { return order_names[raw(order)]; }
std::optional<Order> parse_order(std::string_view name);

// Which flows to show, and which first.
struct Selection {
  Order order = Order::load;
  bool reversed = false;
  // Each of its words must be part of one end's label, in either case, or be the name of the fabric.
  std::string filter;
};

struct Row {
  const Sample* sample;
  const Flow* flow;
};

// Whether `a` comes before `b`: the highest value first, and an unknown one last.
bool outranks(const Flow& a, const Flow& b, Order order);

// Rows that tie stay in order of fabric and name, so that they do not trade places on the screen.
std::vector<Row> select_rows(std::span<const Sample> samples, const Selection& selection);

}  // namespace ibx::top
