#pragma once

#include "page/fabric_map.h"

namespace ibx::page {

// What page.js draws and searches. It is private to the page, and uses arrays and a table of texts to stay small:
//
//   nodes     [label, full name or "", GUIDs, state, is a switch, is there, [fact...]], or 0 for one with no cable
//   cables    [node, port, node, port, rate, state, is missing, [fact...], [fact...]]; a port that is not known is 0
//   use       for each cable [load, stalled], in percent at its worse end, or null; empty without an interval
//   marks     for each finding [[cable...], [switch...]]
//   sections  {title, explanation, grids: [{title, rows, columns, cells}]}; a row or column is a node or a label, and
//             cells are triples of row, column and cable
//
// A rate or a fact is a place in `texts`, or a list of them for the lanes of a module. Place 0 is empty. Facts are in
// the order of `nodeFacts` and `endFacts`.
void write_map_json(JsonWriter& json, const FabricMap& map, const check::Evidence& evidence);

}  // namespace ibx::page
