// The page of `ibx report`. All but the map is in its HTML, and so can be read with scripts off.
#pragma once

#include "check/evidence/evidence.h"

namespace ibx::page {

struct FabricPart {
  const Snapshot& snapshot;
  const check::Verdict& verdict;
  const check::Evidence* evidence = nullptr;   // null if nothing could be judged
  const check::Findings* unlimited = nullptr;  // all that was found, if the verdict is about only a part
};

struct Page {
  std::vector<FabricPart> fabrics;
  std::vector<std::string> missed_ports;    // whose fabrics could not be opened
  std::string limit;                        // the options that chose a part of the fabric, if any did
  std::vector<std::string> baselines;       // their files
  std::optional<std::string> state_folder;  // in which to look for the fabrics' histories
  WallTime written;
};

// Gives what could not be read of a history.
std::vector<std::string> write_page(Output& out, const Page& page);

}  // namespace ibx::page
