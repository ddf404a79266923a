// Any bytes as each subnet management attribute, in text and in JSON.

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/json_writer.h"
#include "wire/link_rate.h"
#include "wire/sm_info.h"
#include "wire/switch_info.h"

namespace ibx {
namespace {

template <typename Attribute>
void print_both_ways(Bytes input, FieldList fields = Attribute::fields()) {
  const Attribute attribute = Attribute::from(input);
  Output text, document;
  dump_fields(text, fields, attribute.bytes, Keys::shown);
  JsonWriter json(document);
  {
    const auto object = json.object();
    write_fields(json, fields, attribute.bytes, Keys::shown);
  }
  if (nlohmann::json::parse(document.text()).size() != fields.size()) std::abort();
}

}  // namespace
}  // namespace ibx

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  const Bytes input(data, size);
  print_both_ways<NodeInfo>(input);
  print_both_ways<SwitchInfo>(input);
  print_both_ways<PortInfo>(input);
  print_both_ways<PortInfo>(input, PortInfo::xdr_fields());
  print_both_ways<PortInfoExtended>(input);
  print_both_ways<MlnxExtendedPortInfo>(input);
  print_both_ways<SmInfo>(input);
  return 0;
}
