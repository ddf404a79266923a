#include <cstdlib>

#include "check/diagnosis.h"

// Whatever the file says, a finding is either reported or counted.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  using namespace ibx::check;
  IgnoreList list;
  if (!list.parse({reinterpret_cast<const char*>(data), size}, "fuzz")) return 0;
  const PlaceEnd leaf{{"leaf2", Guid{0x10}, 3}}, host{{"gpu07 mlx5_0", Guid{0x20}, 1}, std::nullopt, "gpu07"};
  Examination examination;
  examination.findings.add({.kind = Kind::slow_link, .places = {AtCable{leaf, host}}});
  examination.findings.add({.kind = Kind::no_master_sm, .subject = {AtFabric()}});
  const Verdict verdict = conclude({examination}, list).verdicts.at(0);
  if (verdict.findings.size() + verdict.ignored.size() != 2) std::abort();
  return 0;
}
