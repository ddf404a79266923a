#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ibx {

// Where the rows of a cabling plan have what. Columns count from 0.
struct PlanColumns {
  struct EndColumns {
    size_t node, port;
    std::optional<size_t> adapter;
    friend bool operator==(const EndColumns&, const EndColumns&) = default;
  };
  std::array<EndColumns, 2> ends{{{0, 1, {}}, {2, 3, {}}}};
  std::optional<size_t> rate, width;

  [[nodiscard]] bool is_of_an_end(size_t column) const;
  friend bool operator==(const PlanColumns&, const PlanColumns&) = default;
};

// None unless the titles name two ports, or a port and an adapter, and a node for each.
std::optional<PlanColumns> columns_under(std::span<const std::string> titles);

std::vector<size_t> port_columns_under(std::span<const std::string> titles);
// Sets the rate and the width, among the columns that are of neither end.
void find_rate_column(PlanColumns& columns, std::span<const std::string> titles);

// "HCA/Port", as in NVIDIA's point-to-point files: a switch's port, but the number of a host's adapter.
bool is_adapter_number_title(std::string_view title);
// Whether a title such as "Switch", "From" or "Node 1" can be that of a column of nodes.
bool is_node_title(std::string_view title);

// "3 (Host)"
std::string describe_column(size_t column, std::span<const std::string> titles);
// "nodes from columns 1 (Switch) and 3 (Host), ports from 2 (Port) and 4 (Port)". There may be no titles.
std::string describe(const PlanColumns& columns, std::span<const std::string> titles);

}  // namespace ibx
