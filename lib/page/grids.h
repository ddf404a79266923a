// Gives each cable of a map a cell, so that a fault of a switch or a rail is a row or a column.
#pragma once

#include "page/fabric_map.h"

namespace ibx::page {

struct Grid {
  // A row or a column: a switch, or else a host, a rail or a port number.
  struct Line {
    std::string label;
    std::optional<NodeId> node;
  };
  struct Cell {
    size_t row, column;
    CableId cable;  // the cables of a trunk have the same row and column
  };

  std::string title;  // may be empty
  std::vector<Line> rows, columns;
  std::vector<Cell> cells;
};

// Grids of one sort: one for each group of rows that shares no switch with the others.
struct GridSection {
  std::string title, explanation;
  std::vector<Grid> grids;
};

std::vector<GridSection> grids_of(const FabricMap& map, const check::Layout& layout);

}  // namespace ibx::page
