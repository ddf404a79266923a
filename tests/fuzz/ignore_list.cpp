#include "check/ignore_list.h"

#include <cstdlib>

// Whatever the file says, a finding is either reported or counted.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  const auto list = check::IgnoreList::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (!list) return 0;
  const LinkEnd leaf{"leaf2", Guid{0x10}, 3}, host{"gpu07 mlx5_0", Guid{0x20}, 1};
  check::Verdict verdict;
  verdict.findings = {{check::Kind::slow_link, link_text(leaf, host), "slow", "", {leaf, host}},
                      {check::Kind::no_master_sm, "the fabric", "none", "", {LinkEnd()}}};
  list->apply({&verdict, 1});
  if (verdict.findings.size() + verdict.ignored.size() != 2) std::abort();
  return 0;
}
