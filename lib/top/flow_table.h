#pragma once

#include "model/naming/name_shortener.h"
#include "report/table.h"
#include "top/selection.h"

namespace ibx::top {

// Lays flows out in columns. In a narrow space it shortens names and leaves out the lesser columns, but never the one
// that is sorted by. The layout depends on the samples' names and not on the rows shown, so it does not shift while the
// user scrolls or filters.
class FlowTable {
 public:
  static constexpr size_t unlimited = 10'000;

  FlowTable(std::span<const Sample> samples, Order order, size_t width = unlimited);

  [[nodiscard]] StyledText heading() const;
  [[nodiscard]] StyledText line(const Row& row) const;

 private:
  enum class Field : uint8_t { fabric, from, to, link, traffic, bar, load, wait, drops, error_rate, errors, note };
  // `width` starts as the minimum, and fit() widens it towards `best_width`.
  struct Column : TableColumn {
    Field field;
    size_t best_width;
    std::optional<Order> order;
  };

  void fit(size_t width);
  [[nodiscard]] size_t total_width() const;
  [[nodiscard]] StyledText cell(const Column& column, const Row& row) const;
  [[nodiscard]] StyledText end_cell(const Sample& sample, std::optional<PortRef> end, size_t width) const;
  static void append(StyledText& line, const Column& column, const StyledText& cell, Style padding);

  Order order_;
  std::vector<Column> columns_;
  NameShortener shortener_;
};

// "1.25 GB/s", or "-" where unknown.
std::string figure(std::optional<double> value, std::string_view unit = {});
// "98%", or "-".
std::string percentage(std::optional<double> share);
// What is odd about a flow, if anything: "9.66 k symbol errors".
std::string note_on(const Flow& flow);

}  // namespace ibx::top
