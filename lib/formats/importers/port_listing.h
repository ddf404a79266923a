#pragma once

#include "formats/importers/graph_assembler.h"

namespace ibx {

// Reads the output of `ibnetdiscover -p` (Source::port_list) or of iblinkinfo (Source::link_list).
// Both know nodes only by their ports' GUIDs, so each port of an adapter becomes a node.
// iblinkinfo can list a part of a fabric, and the topology then has a failure that says so.
Result<ImportedFabric> parse_port_listing(std::string_view text, std::string_view file_name, Source source);

}  // namespace ibx
